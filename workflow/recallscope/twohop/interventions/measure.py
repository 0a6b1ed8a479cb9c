"""Enhancing the neurons of chains that were answered wrongly, suppressing those of the others (Eq. 6)."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

import pandas as pd

from recallscope.config.twohop import Interventions
from recallscope.twohop.asking import Answered, Ask, Asker
from recallscope.twohop.fact_pool import Fact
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
_AnswerAfter = dict[str, tuple[list[int], int]]
"""By chain: its unedited reply up to the final answer, and the right answer's first token."""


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
    chains = [trial for trial in trials if trial.asked == "chain"]
    answer_after = {
        chain.chain_id: (
            list(map(int, unedited[chain.chain_id].lead_tokens)),
            asker.first_token(study.located[chain.second.fact_id].spelling.strip()),
        )
        for chain in {trial.chain.chain_id: trial.chain for trial in chains}.values()
    }
    biased = _bias_trials(asker, chains, answer_after) if "logit_bias" in controls else []
    others = [trial for trial in trials if trial.asked != "chain"]
    for trial, reply in _answered(asker, chains + biased + others, answer_after):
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
    # A factor of 1 asks again in these batches, and so shows how many answers flip from rounding alone.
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
    trials = []
    for fact in study.draw_unrelated_located(
        chain, settings.unrelated_facts, seed, "unrelated", chain.chain_id
    ):
        question = study.located[fact.fact_id].baseline_question
        for action, factor in [("enhance", settings.factor), ("suppress", 0.0)]:
            edits = _edits(chain, question, action, "both", _PAPERS["both"], factor)
            trials += [trial._replace(asked="unrelated", fact=fact) for trial in edits]
    return trials


def _bias_trials(asker: Asker, trials: list[Trial], answer_after: _AnswerAfter) -> list[Trial]:
    """No neuron is edited: the answer's first token gains what hop 2's edit gives it by the direct path.

    The edit's total effect would flip the same answers whatever the mechanism.
    """
    copied = [trial for trial in trials if trial.neurons == "hop2"]
    cases = [(trial.ask, *answer_after[trial.chain.chain_id]) for trial in copied]
    return [
        trial._replace(
            neurons="logit_bias", ask=Ask(ask.question, bias=((token, gain),)), log_odds_change=gain
        )
        for trial, (ask, _, token), gain in zip(
            copied, cases, asker.log_odds(cases, direct=True), strict=True
        )
    ]


def _answered(
    asker: Asker, trials: list[Trial], answer_after: _AnswerAfter
) -> Iterator[tuple[Trial, Answered]]:
    """Each trial with its reply, and a chain's with the change in its answer's log-odds.

    One pass over the unedited reasoning gives those, and shows how far the edited reply agrees with it.
    """
    cases = [
        (ask, *answer_after[trial.chain.chain_id])
        for trial in trials
        if trial.asked == "chain"
        for ask in (trial.ask, Ask(trial.ask.question))
    ]
    # The trials of a question share work if they are in one batch.
    asks = sorted(
        [*(trial.ask for trial in trials), *(case[0] for case in cases)], key=attrgetter("question")
    )
    replies = dict(zip(asks, asker.ask(asks, "edited replies", cases), strict=True))
    odds = iter(asker.log_odds(cases))
    for trial in trials:
        change = next(odds) - next(odds) if trial.asked == "chain" else None
        direct = trial.log_odds_change
        yield trial._replace(log_odds_change=change if direct is None else direct), replies[trial.ask]
