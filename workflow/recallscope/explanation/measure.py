"""Why does a model miss one question? The study's steps for a single chain, with no workflow."""

from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path

import torch

from recallscope.config.dataset import Writing
from recallscope.config.settings import load_settings
from recallscope.errors import RecallscopeError
from recallscope.explanation.donors import given_donor, reserve_for
from recallscope.explanation.telling import Explanation
from recallscope.loading import load_model
from recallscope.model.model import Model
from recallscope.twohop.bridge.tables import BRIDGE_COHORT, BRIDGE_EFFECTS, REWRITTEN
from recallscope.twohop.clozes import as_clozes, gets_clozes
from recallscope.twohop.data.assistant_writer import open_writer
from recallscope.twohop.data.chain_files import ChainRecord
from recallscope.twohop.data.data_set import write_data_set
from recallscope.twohop.data.facts import Attrition
from recallscope.twohop.data.own_chains import own_chains
from recallscope.twohop.data.tables import CHAINS, CLOZES, FACTS, QUESTIONS
from recallscope.twohop.neurons.tables import KNOWLEDGE_NEURONS, NEURON_SETS
from recallscope.twohop.pipeline import BRIDGE_STEPS, run_steps
from recallscope.twohop.scores.tables import BASELINES
from recallscope.twohop.shortcuts.classes import recall_ratios


@torch.inference_mode(False)
def explain(
    model: Model | str | Path,
    subject: str,
    relation1: str,
    bridge: str,
    relation2: str,
    answer: str,
    question: str | None = None,
    *,
    donor: Sequence[str] | None = None,
    bridge_aliases: Sequence[str] = (),
    answer_aliases: Sequence[str] = (),
    factor: float = 2.0,
    skip_layers: Sequence[int] = (),
    seed: int = 0,
    dtype: str = "float32",
    device: str = "auto",
) -> Explanation:
    """Print the result to read it. `dtype` and `device` apply when `model` is a name or a folder.

    `donor` is the (subject, bridge, answer) of another chain with the same relations.
    """
    subject, relation1, bridge, relation2, answer = labels = [
        label.strip() for label in (subject, relation1, bridge, relation2, answer)
    ]
    if not all(labels) or not factor > 1:
        raise RecallscopeError("All five parts of the chain need a name, and the factor must be above 1.")
    record = ChainRecord(
        subject,
        relation1,
        bridge,
        relation2,
        answer,
        question=question,
        bridge_aliases=tuple(bridge_aliases),
        answer_aliases=tuple(answer_aliases),
    )
    attrition = Attrition()
    (own,), writer = own_chains([record], attrition), open_writer(Writing(), None)
    data = write_data_set([own], None, writer, attrition)
    reserve = reserve_for(own, None if donor is None else given_donor(record, donor), writer, seed)
    edits = {"factor": factor, "doses": [], "controls": ["matched", "logit_bias"]}
    study = {"promptings": ["no_cot", "few_shot"], "placebos": {"nulls": 3}, "interventions": edits}
    study |= {"bridge": {"bands": 1, "mapped": 0}}
    settings = load_settings({"twohop": study | {"locate": {"skip_layers": skip_layers}}}).twohop
    loaded = model if isinstance(model, Model) else load_model(model, dtype, device)
    loaded.anatomy.require_parts("explain")
    chains = CHAINS.frame(data.chains).assign(model=loaded.name)
    tables = {"facts": FACTS.frame(data.facts), "questions": QUESTIONS.frame(data.questions)}
    tables |= {"chains": chains, "cohort": chains, **reserve}
    tables |= {"neurons": KNOWLEDGE_NEURONS.frame(), "sets": NEURON_SETS.frame()}
    tables |= {table.name: table.frame() for table in (BASELINES, BRIDGE_COHORT, BRIDGE_EFFECTS, REWRITTEN)}
    if gets_clozes(loaded.chat, None, clozes := CLOZES.frame(data.clozes)):
        tables |= {"clozes": clozes, "cohort": as_clozes(chains, clozes)}
    tables = run_steps(loaded, settings, tables, ["ask_facts"], seed)
    known = (tables["knowledge"].groupby("fact_id").right.mean() >= settings.filter.known_share).all()
    located = ["locate_facts", "select_neurons", "measure_baselines", *BRIDGE_STEPS] if known else []
    tables = run_steps(loaded, settings, tables, [*located, "measure_scores", "classify_shortcuts"], seed)
    direct = settings.model_copy(update={"promptings": ["no_cot"]})
    tables = run_steps(loaded, direct, tables, ["intervene"], seed)
    tables["ratios"] = recall_ratios(tables["answers"], tables["scores"], tables["baselines"], settings.score)
    return Explanation(settings, **{each.name: tables[each.name] for each in fields(Explanation)[1:]})
