"""Why does a model miss one question? The study's steps for a single chain, with no workflow."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from recallscope.config.dataset import Writing
from recallscope.config.settings import load_settings
from recallscope.config.twohop import Prompting, TwoHop
from recallscope.errors import RecallscopeError
from recallscope.explanation.telling import Explanation
from recallscope.loading import load_model
from recallscope.model.model import Model
from recallscope.tables import dataset
from recallscope.tables import twohop as raw
from recallscope.twohop.asking import Asker
from recallscope.twohop.assistant_writer import open_writer
from recallscope.twohop.chain_files import ChainRecord
from recallscope.twohop.facts import Attrition
from recallscope.twohop.interventions import intervene
from recallscope.twohop.knowledge import ask_facts
from recallscope.twohop.locate import locate_facts
from recallscope.twohop.neuron_sets import SetMaker
from recallscope.twohop.nulls import measure_nulls
from recallscope.twohop.own_chains import own_chains
from recallscope.twohop.questions import write_data_set
from recallscope.twohop.scores import measure_baselines, measure_chains
from recallscope.twohop.selection import knowledge_neurons
from recallscope.twohop.shortcuts import recall_classes, recall_ratios
from recallscope.twohop.study import gather_study

_PROMPTINGS: list[Prompting] = ["no_cot", "few_shot"]
_NULLS = 3


def explain(
    model: Model | str | Path,
    subject: str,
    relation1: str,
    bridge: str,
    relation2: str,
    answer: str,
    question: str | None = None,
    *,
    bridge_aliases: Sequence[str] = (),
    answer_aliases: Sequence[str] = (),
    factor: float = 2.0,
    skip_layers: Sequence[int] = (),
    seed: int = 0,
    dtype: str = "float32",
    device: str = "auto",
) -> Explanation:
    """Print the result to read it. `dtype` and `device` apply when `model` is a name or a folder."""
    subject, relation1, bridge, relation2, answer = labels = [
        label.strip() for label in (subject, relation1, bridge, relation2, answer)
    ]
    if not all(labels) or not factor > 1:
        raise RecallscopeError("All five parts of the chain need a name, and the factor must be above 1.")
    record = replace(
        ChainRecord(subject, relation1, bridge, relation2, answer, question=question),
        bridge_aliases=tuple(bridge_aliases),
        answer_aliases=tuple(answer_aliases),
    )
    attrition = Attrition()
    data = write_data_set(own_chains([record], attrition), None, open_writer(Writing(), None), attrition)
    edits = {"factor": factor, "doses": [], "controls": ["matched", "logit_bias"]}
    settings = load_settings(
        {"twohop": {"interventions": edits, "locate": {"skip_layers": skip_layers}}}
    ).twohop
    loaded = model if isinstance(model, Model) else load_model(model, dtype, device)
    chains = dataset.CHAINS.frame(data.chains).assign(model=loaded.name)
    facts, questions = dataset.FACTS.frame(data.facts), dataset.QUESTIONS.frame(data.questions)
    return _measure(loaded, chains, facts, questions, settings, seed)


def _measure(
    model: Model,
    chains: pd.DataFrame,
    facts: pd.DataFrame,
    questions: pd.DataFrame,
    settings: TwoHop,
    seed: int,
) -> Explanation:
    askers = [Asker(model, settings.prompts, prompting) for prompting in _PROMPTINGS]
    direct = askers[0]
    knowledge = raw.KNOWLEDGE.frame(ask_facts(direct, facts, questions))
    shares = knowledge.groupby("fact_id").right.mean()
    known = bool((shares >= settings.filter.known_share).all())
    found = locate_facts(direct, facts if known else facts[:0], knowledge, settings.locate, seed)
    attributions, matches = raw.ATTRIBUTIONS.frame(found[0]), raw.MATCHES.frame(found[1])
    neurons = raw.KNOWLEDGE_NEURONS.frame(knowledge_neurons(attributions, settings.selection))
    shape, draws = (model.layers, model.neurons), settings.interventions.draws
    maker = SetMaker(
        attributions, matches, facts, shape, settings.selection, settings.sensitivity, draws, seed
    )
    study = gather_study(chains, facts, neurons, raw.NEURON_SETS.frame(maker.rows(chains) if known else []))
    measured = [measure_chains(asker, study, mapped=0) for asker in askers]
    answers = raw.ANSWERS.frame([row for each in measured for row in each.answers])
    scores = raw.SCORES.frame([row for each in measured for row in each.scores])
    baselines = raw.BASELINES.frame(measure_baselines(direct, study, mapped=0).scores if known else [])
    nulls = [row for asker in askers for row in measure_nulls(asker, study, _NULLS, seed)]
    classes = recall_classes(
        answers, scores, baselines, settings.score, settings.shortcuts, raw.NULL_SCORES.frame(nulls)
    )
    edited = intervene(direct, study, answers[answers.prompting == "no_cot"], settings.interventions, seed)
    return Explanation(
        settings,
        chains,
        facts,
        knowledge,
        neurons,
        answers,
        recall_ratios(answers, scores, baselines, settings.score),
        raw.CLASSES.frame(classes),
        raw.EDITED.frame(edited),
    )
