"""The claims about KN scores (§4.3, Table 1). Figures are for Mistral-7B, Llama-2-7B and Llama-3-8B."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from recallscope.report.claims.declare import MOST_DAMAGE, Check, Claim, Contrast, Control, at_most
from recallscope.report.statistics import Estimate, bootstrap
from recallscope.tables.schema import Table
from recallscope.twohop.evidence import ChainEvidence, Values, only
from recallscope.twohop.layouts import PROMPTINGS
from recallscope.twohop.scores.tables import ANSWERS, BASELINES, NULL_SCORES, SCORES

HOPS = (1, 2)
MARGIN = 5  # where the paper gives no figure: half of its fall in KN scores, in points
MOST_SHIFT = 5
NEEDS_COT = "It needs a model's answers with and without chain of thought (twohop.promptings)."
_DELTA = {
    ("no_cot", 1): np.array([-10.84, -13.18, -10.79]),
    ("no_cot", 2): np.array([-11.77, -8.18, -8.96]),
    ("zero_shot", 1): np.array([11.56, -2.49, 11.19]),
    ("zero_shot", 2): np.array([-8.48, -8.30, 6.24]),
    ("few_shot", 1): np.array([17.36, 1.32, 13.00]),
    ("few_shot", 2): np.array([2.42, 2.46, 7.31]),
}


@dataclass(frozen=True)
class ScoreReader:
    """Takes a table of raw KN scores and the rows wanted, and gives each chain's score."""

    chains: ChainEvidence
    position: str = ""
    """By default, the one in the settings."""
    beyond: Literal["matched", "null"] | None = None
    """The score that is taken off."""

    def __call__(self, table: Table, **wanted: str | int) -> Values:
        own = self._score(table, **wanted)
        if self.beyond == "matched":
            return own - self._score(table, neurons="matched", **wanted)
        return own - self._score(NULL_SCORES, **wanted) if self.beyond == "null" else own

    def base(self, table: Table, **wanted: str | int) -> Values:
        """What a change is a percentage of: the own neurons' score at this position, where it is positive."""
        own = self._score(table, **wanted)
        return only(own, own > 0)

    def _score(self, table: Table, **wanted: str | int) -> Values:
        wanted = {"neurons": "own", "neuron": self.chains.score.neuron, **wanted}
        return self.chains.values(table, self.position or self.chains.score.position, **wanted)


def readings(chains: ChainEvidence, *names: str) -> dict[str, ScoreReader]:
    """Other ways to read a KN score, each of which removes one doubt."""
    every = {
        "strict": ("on the strict score", ScoreReader(chains, "strict")),
        "before_answer": ("before the reply names the answer", ScoreReader(chains, "before_answer")),
        "matched": ("beyond matched neurons", ScoreReader(chains, beyond="matched")),
        "null": ("beyond the question about another subject", ScoreReader(chains, beyond="null")),
    }
    return dict(every[name] for name in names)


def promptings_run(chains: ChainEvidence) -> list[str]:
    return [name for name in PROMPTINGS if np.isfinite(chains.values(ANSWERS, "right", prompting=name)).any()]


def unedited_collapse(chains: ChainEvidence, *promptings: str) -> list[Check]:
    """A KN score is read over the reply too, and a loop's is not that of recall."""
    return [
        at_most(
            f"the share of unedited replies that collapse, {PROMPTINGS[name]}",
            chains.rate(chains.values(ANSWERS, "collapsed", prompting=name)),
            MOST_DAMAGE,
            "replies collapse",
        )
        for name in promptings
    ]


def cut_off_shift(chains: ChainEvidence, rate: str, kept: Values, every: Values) -> Check:
    """Replies that are cut off are left out of a rate. That must not be what makes it high or low."""
    shift = chains.rate_gap(kept, every)
    what = f"the shift in {rate}, from leaving out cut-off replies (at most {MOST_SHIFT} points)"
    failed = np.isfinite(every).any() and not round(abs(shift.value), 9) <= MOST_SHIFT
    return Check(what, shift, "points", bool(failed), "replies cut off")


def _scaled(read: ScoreReader, values: Values, hop: int) -> Values:
    """As a percentage of the hop's mean single-hop score, so that the two hops can be added."""
    single = read.base(BASELINES, hop=hop)
    has = np.isfinite(single)
    return only(100 * values / (single[has].mean() if has.any() else np.nan), has)


def _contrast(
    chains: ChainEvidence,
    what: str,
    measure: Callable[[ScoreReader], Estimate],
    promptings: Sequence[str],
    doubts: Sequence[str] = ("matched", "null", "before_answer"),
) -> Contrast:
    """The strict score never reads the reply, so it is no control for what CoT writes."""
    return Contrast(
        what,
        measure(ScoreReader(chains)),
        "points",
        controls=[Control(name, measure(read)) for name, read in readings(chains, *doubts).items()],
        checks=unedited_collapse(chains, *promptings),
    )


def _fall(chains: ChainEvidence, hop: int, read: ScoreReader) -> Estimate:
    change = read(SCORES, prompting="no_cot", hop=hop) - read(BASELINES, hop=hop)
    return chains.percent_of(change, read.base(BASELINES, hop=hop))


def _scores_fall(chains: ChainEvidence) -> Iterator[Contrast]:
    for hop in HOPS:
        what = f"Δ of hop {hop}'s KN score, two-hop against single-hop"
        fall = _contrast(chains, what, partial(_fall, chains, hop), ["no_cot"], ["matched", "strict"])
        yield replace(fall, unit="%", direction="below", paper=list(_DELTA["no_cot", hop]))


def _rise(read: ScoreReader, prompting: str, hop: int, base: str = "no_cot") -> Values:
    return read(SCORES, prompting=prompting, hop=hop) - read(SCORES, prompting=base, hop=hop)


def _raised(chains: ChainEvidence, prompting: str, hop: int) -> Contrast:
    contrast = _contrast(
        chains,
        f"Δ of hop {hop}'s KN score, {PROMPTINGS[prompting]} minus no CoT",
        lambda read: chains.percent_of(_rise(read, prompting, hop), read.base(BASELINES, hop=hop)),
        ["no_cot", prompting],
    )
    return replace(contrast, paper=list(_DELTA[prompting, hop] - _DELTA["no_cot", hop]))


def _cot_raises_scores(chains: ChainEvidence) -> Iterator[Contrast]:
    """Only few-shot CoT tests hop 2, so without it the finding cannot hold."""
    yield from (_raised(chains, "few_shot", hop) for hop in HOPS)
    if "zero_shot" in promptings_run(chains):
        yield _raised(chains, "zero_shot", 1)


def _zero_shot_misses_hop2(chains: ChainEvidence) -> Iterator[Contrast]:
    def lead(read: ScoreReader) -> Estimate:
        first, second = (_scaled(read, _rise(read, "zero_shot", hop), hop) for hop in HOPS)
        return chains.mean(first - second)

    if "zero_shot" in promptings_run(chains):
        first, second = (_DELTA["zero_shot", hop] - _DELTA["no_cot", hop] for hop in HOPS)
        what = "the rise in Δ with zero-shot CoT, hop 1's minus hop 2's"
        yield replace(_contrast(chains, what, lead, ["no_cot", "zero_shot"]), paper=list(first - second))
        alone = replace(_raised(chains, "zero_shot", 2), controls=(), decides=False)
        yield replace(alone, kind="bound", direction="below", threshold=MARGIN)


def _recall(read: ScoreReader, prompting: str) -> Values:
    """The mean of the two hops' Δ. The single-hop score is read in the same way as the two-hop one."""
    first, second = (
        _scaled(read, read(SCORES, prompting=prompting, hop=hop) - read(BASELINES, hop=hop), hop)
        for hop in HOPS
    )
    return (first + second) / 2


def _right(chains: ChainEvidence, prompting: str, with_cut_off: bool = False) -> Values:
    """Replies that collapsed or were cut off are neither right nor wrong."""
    right, collapsed, cut_off = (
        chains.values(ANSWERS, column, prompting=prompting) for column in ("right", "collapsed", "cut_off")
    )
    return only(right, (collapsed == 0) & (with_cut_off | (cut_off == 0)))


def _right_minus_wrong(chains: ChainEvidence, read: ScoreReader) -> Estimate:
    """Within each prompting: CoT may raise both the scores and the accuracy, which is not this link."""
    products, squares, sides = [], [], np.zeros((2, len(chains.bridges)), bool)
    for prompting in promptings_run(chains):
        recall, right = _recall(read, prompting), _right(chains, prompting)
        has = np.isfinite(recall + right)
        if len(set(right[has])) == 2:
            sides |= has & (right == [[0], [1]])
            right = only(right - right[has].mean(), has)
            products.append(right * (recall - recall[has].mean()))
            squares.append(right**2)
    if not products:
        return Estimate()
    sums = (only(np.nansum(each, axis=0), sides.any(axis=0)) for each in (products, squares))
    slope = bootstrap(np.divide, chains.bridges, *sums, seed=chains.seed)
    return slope.with_clusters(min(len(set(chains.bridges[side])) for side in sides))


def _recall_goes_with_accuracy(chains: ChainEvidence) -> Iterator[Contrast]:
    # Saying the answer raises the default score. Of the scores that stop short of it, only the strict one
    # has the same positions in right and wrong replies.
    what, measure = "Δ of the KN scores, in right minus wrong answers", partial(_right_minus_wrong, chains)
    yield replace(
        _contrast(chains, what, measure, promptings_run(chains), ["matched", "strict"]), margin=MARGIN
    )


def _accuracy_follows_recall(chains: ChainEvidence) -> Iterator[Contrast]:
    """Half of the bridges rank the promptings by recall, and the rest compare the first with the last."""
    choose, own = chains.bridges % 2 == 0, ScoreReader(chains)
    recall = {name: _recall(own, name)[choose] for name in promptings_run(chains)}
    means = {name: np.nanmean(values) for name, values in recall.items() if np.isfinite(values).any()}
    if len(means) < 2:
        return
    least, *_, most = sorted(means, key=means.__getitem__)

    def lead(read: ScoreReader) -> Estimate:
        first, second = (_scaled(read, _rise(read, most, hop, base=least), hop) for hop in HOPS)
        return chains.mean(only((first + second) / 2, ~choose))

    between = "under the prompting that recalls most minus the one that recalls least"
    yield replace(_contrast(chains, f"Δ of the KN scores, {between}", lead, [least, most]), margin=MARGIN)
    kept, every = (
        only(_right(chains, most, with_cut_off) - _right(chains, least, with_cut_off), ~choose)
        for with_cut_off in (False, True)
    )
    checks = [cut_off_shift(chains, "the gain in accuracy", kept, every)]
    yield Contrast(
        f"accuracy, {between}", chains.rate_difference(kept), "points", margin=MARGIN, checks=checks
    )


_TABLES = [ANSWERS, SCORES, BASELINES, NULL_SCORES]
CLAIMS = [
    Claim(
        "scores_fall",
        "twohop",
        "Without chain of thought, both facts are recalled more weakly in a two-hop question than alone.",
        _scores_fall,
        _TABLES,
        "−8% to −13%",
    ),
    Claim(
        "cot_raises_scores",
        "twohop",
        "Chain of thought strengthens the recall of both facts.",
        _cot_raises_scores,
        _TABLES,
        "few-shot adds 11% to 28% of the single-hop score",
        NEEDS_COT,
    ),
    Claim(
        "zero_shot_misses_hop2",
        "twohop",
        "Zero-shot chain of thought does less for the second fact's recall than for the first's.",
        _zero_shot_misses_hop2,
        _TABLES,
        "hop 1 gains 11 to 22 points, and hop 2 gains 0 to 15",
        "It needs no_cot and zero_shot in twohop.promptings.",
    ),
    Claim(
        "recall_goes_with_accuracy",
        "twohop",
        "Recall is stronger in right answers than in wrong ones.",
        _recall_goes_with_accuracy,
        _TABLES,
    ),
    Claim(
        "accuracy_follows_recall",
        "twohop",
        "The prompting that strengthens recall most is also answered better.",
        _accuracy_follows_recall,
        _TABLES,
        needs="It needs at least two of twohop.promptings.",
    ),
]
