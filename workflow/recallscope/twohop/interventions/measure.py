"""Enhancing the neurons of chains that were answered wrongly, suppressing those of the others (Eq. 6)."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import pandas as pd

from recallscope.config.twohop import Interventions
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.fact_pool import Fact, draw_facts
from recallscope.twohop.interventions.summary import STANDS_IN_FOR
from recallscope.twohop.scores.measure import graded
from recallscope.twohop.study import Chain, Study

# The name in the tables, and the (target, kind) of its sets.
_PAPERS = {
    "hop1": ("hop1", "own"),
    "hop2": ("hop2", "own"),
    "both": ("both", "own"),
    "random": ("both", "random"),
}
_CONTROLS = {name: (own, name) for name, own in STANDS_IN_FOR.items() if name not in ("random", "logit_bias")}


class Trial(NamedTuple):
    chain: Chain
    ask: Ask
    action: str
    neurons: str
    factor: float
    draw: int = 0
    asked: str = "chain"
    fact: Fact | None = None
    log_odds_change: float | None = None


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
    trials = _with_log_odds(asker, study, trials, unedited, "logit_bias" in controls)
    replies = asker.ask([trial.ask for trial in trials], "edited replies")
    for trial, reply in zip(trials, replies, strict=True):
        yield {
            **asker.run_columns(trial.chain.chain_id),
            "fact_id": trial.fact.fact_id if trial.fact else None,
            **{name: getattr(trial, name) for name in ("asked", "action", "neurons", "factor", "draw")},
            **graded(reply, trial.ask, trial.fact or trial.chain, study),
            "log_odds_change": trial.log_odds_change,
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
    widest = next((name for name in ("both", "hop2") if (name, "own", 0) in chain.sets), "hop1")
    conditions += [("unchanged", _PAPERS[widest], 1.0)]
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


def _with_log_odds(
    asker: Asker, study: Study, trials: list[Trial], unedited: dict[str, Any], bias: bool
) -> list[Trial]:
    """Gives each chain's trial its change in the answer's log-odds, and adds the `logit_bias` trials.

    In those no neuron is edited: the answer's first token gains what hop 2's edit gives it by the direct path
    alone. The edit's total effect would flip the same answers whatever the mechanism.
    """
    next_token = {}
    for chain in {trial.chain.chain_id: trial.chain for trial in trials}.values():
        spelling = study.located[chain.second.fact_id].spelling.strip()
        token = asker.model.encode_answer("Answer:", f" {spelling}")[1][0]
        next_token[chain.chain_id] = list(map(int, unedited[chain.chain_id].lead_tokens)), token
    chains = [trial for trial in trials if trial.asked == "chain"]
    asks = [(ask, trial.chain.chain_id) for trial in chains for ask in (trial.ask, Ask(trial.ask.question))]
    odds = asker.log_odds([(ask, *next_token[chain_id]) for ask, chain_id in asks])
    measured = [
        trial._replace(log_odds_change=edited - plain)
        for trial, edited, plain in zip(chains, odds[::2], odds[1::2], strict=True)
    ]
    copied = [trial for trial in chains if bias and trial.neurons == "hop2"]
    cases = [(trial.ask, *next_token[trial.chain.chain_id]) for trial in copied]
    for trial, (_, _, token), effect in zip(copied, cases, asker.log_odds(cases, direct=True), strict=True):
        ask = Ask(trial.ask.question, bias=((token, effect),))
        measured.append(trial._replace(neurons="logit_bias", ask=ask, log_odds_change=effect))
    return measured + [trial for trial in trials if trial.asked != "chain"]
