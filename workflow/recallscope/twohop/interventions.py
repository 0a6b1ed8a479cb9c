"""Enhancing the neurons of chains that were answered wrongly, suppressing those of the others (Eq. 6)."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from recallscope.config.twohop import Interventions
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.fact_pool import Fact, draw_facts
from recallscope.twohop.scores import graded
from recallscope.twohop.study import Chain, Study

# The name in the tables, and the (target, kind) of its sets.
_PAPERS = {
    "hop1": ("hop1", "own"),
    "hop2": ("hop2", "own"),
    "both": ("both", "own"),
    "random": ("both", "random"),
}
_CONTROLS = {
    "matched": ("both", "matched"),
    "same_relation": ("both", "same_relation"),
    "specific": ("both", "specific"),
    "same_answer": ("hop2", "same_answer"),
}


class Trial(NamedTuple):
    chain: Chain
    ask: Ask
    action: str
    neurons: str
    factor: float
    draw: int = 0
    asked: str = "chain"
    fact: Fact | None = None


def intervene(
    asker: Asker, study: Study, answers: pd.DataFrame, settings: Interventions, seed: int
) -> Iterator[dict[str, Any]]:
    """The rows of `EDITED`. `answers` holds the unedited replies under the asker's prompting."""
    unedited = {row.chain_id: row for row in answers.itertuples()}
    full = asker.prompting in settings.control_promptings
    controls = set(settings.controls) if full else set()
    trials = []
    for chain in study.chains:
        trials += _chain_trials(chain, unedited[chain.chain_id].right, settings, controls, full)
        if asker.prompting == "no_cot":
            trials += _held_out_trials(chain, study) if "held_out" in controls else []
            trials += _unrelated_trials(chain, study, settings, seed) if "unrelated_facts" in controls else []
    if "logit_bias" in controls:
        trials += _bias_trials(asker, study, trials, unedited)
    replies = asker.ask([trial.ask for trial in trials], "edited replies")
    for trial, reply in zip(trials, replies, strict=True):
        yield {
            "model": asker.model.name,
            "prompting": asker.prompting,
            "chain_id": trial.chain.chain_id,
            "fact_id": trial.fact.fact_id if trial.fact else None,
            **{name: getattr(trial, name) for name in ("asked", "action", "neurons", "factor", "draw")},
            **graded(reply, trial.fact or trial.chain),
        }


def _edits(
    chain: Chain, question: str, action: str, name: str, which: tuple[str, str], factor: float
) -> list[Trial]:
    return [
        Trial(chain, Ask(question, edited=neurons, factor=factor), action, name, factor, draw)
        for (target, kind, draw), neurons in chain.sets.items()
        if (target, kind) == which
    ]


def _chain_trials(
    chain: Chain, right: bool, settings: Interventions, controls: set[Any], doses: bool
) -> list[Trial]:
    action, factor = ("suppress", 0.0) if right else ("enhance", settings.factor)
    conditions = [(name, which, factor) for name, which in _PAPERS.items()]
    # A factor of 1, in the same batches, shows how many answers flip from rounding alone.
    conditions += [("unchanged", _PAPERS["both"], 1.0)]
    conditions += [(name, which, factor) for name, which in _CONTROLS.items() if name in controls]
    if doses and not right:
        others = [dose for dose in settings.doses if dose != factor]
        conditions += [(name, _PAPERS[name], dose) for dose in others for name in ("both", "random")]
    return [trial for condition in conditions for trial in _edits(chain, chain.question, action, *condition)]


def _held_out_trials(chain: Chain, study: Study) -> list[Trial]:
    """Do neurons found on some paraphrases carry the one that was held back?"""
    trials = []
    for hop, fact in chain.hops.items():
        question = study.located[fact.fact_id].baseline_question
        for kind in ("own", "matched", "same_relation"):
            edits = _edits(chain, question, "suppress", kind, (f"hop{hop}", kind), 0.0)
            trials += [trial._replace(asked="held_out", fact=fact) for trial in edits[:1]]
    return trials


def _unrelated_trials(chain: Chain, study: Study, settings: Interventions, seed: int) -> list[Trial]:
    """Does a chain's edit harm facts that have nothing to do with it? Unedited, all these are answered."""
    known = [study.facts[fact_id] for fact_id in study.located]
    trials = []
    for fact in draw_facts(
        known, chain.is_unrelated, settings.unrelated_facts, seed, "unrelated", chain.chain_id
    ):
        question = study.located[fact.fact_id].baseline_question
        for action, factor in [("enhance", settings.factor), ("suppress", 0.0)]:
            edits = _edits(chain, question, action, "both", _PAPERS["both"], factor)
            trials += [trial._replace(asked="unrelated", fact=fact) for trial in edits]
    return trials


def _bias_trials(asker: Asker, study: Study, trials: list[Trial], unedited: dict[str, Any]) -> list[Trial]:
    """No neuron is edited; the answer's first token gains the log-odds that hop 2's edit gives it."""
    copied = [trial for trial in trials if trial.neurons == "hop2"]
    cases = []
    for trial in copied:
        spelling = study.located[trial.chain.second.fact_id].spelling.strip()
        token = asker.model.encode_answer("Answer:", f" {spelling}")[1][0]
        lead = list(map(int, unedited[trial.chain.chain_id].lead_tokens))
        cases += [(trial.ask, lead, token), (replace(trial.ask, factor=1.0), lead, token)]
    odds = asker.log_odds(cases)
    return [
        trial._replace(neurons="logit_bias", ask=Ask(trial.chain.question, bias=((token, edited - plain),)))
        for trial, (_, _, token), edited, plain in zip(copied, cases[::2], odds[::2], odds[1::2], strict=True)
    ]
