"""The comparisons behind the two-hop findings, for one model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import pandas as pd

from recallscope.report.claims.verdicts import Comparison
from recallscope.report.groups import where
from recallscope.report.twohop.conflicts import against_context
from recallscope.report.twohop.design import Design
from recallscope.report.twohop.interventions import flip_gap, paired_flips
from recallscope.report.twohop.neurons import upper_share

# The paper gives no line for these two; they are ours.
COMMON = 0.2
HARMLESS = -0.1
Comparisons = Iterator[Comparison]
Reading = Callable[[pd.DataFrame], pd.DataFrame]
"""Cuts a table of raw KN scores to one `score` a row."""


@dataclass(frozen=True)
class Evidence:
    """One model's measurements. `flips` are at the main factor, and `classes` at the main τ."""

    design: Design
    layers: int
    sets: pd.DataFrame
    answers: pd.DataFrame
    scores: pd.DataFrame
    baselines: pd.DataFrame
    flips: pd.DataFrame
    classes: pd.DataFrame
    context_scores: pd.DataFrame

    def comparisons(self) -> dict[str, list[Comparison]]:
        found = {
            "scores_fall": self._controlled(self._scores_fall),
            "cot_raises_scores": self._controlled(self._cot_raises_scores),
            "recall_goes_with_accuracy": self._controlled(self._recall_and_accuracy),
            "enhance_order": self._order("enhance"),
            "suppress_order": self._order("suppress"),
            "third_are_recall_failures": self._recall_failures(),
            "cot_lowers_suppress": (replace(c, direction="below") for c in self._cot_changes("suppress")),
            "cot_raises_enhance": self._cot_changes("enhance"),
            "shortcuts_are_common": self._also_strictly(self._shortcuts_are_common),
            "shortcuts_skip_hop1": self._also_strictly(self._shortcuts_skip_hop1),
            "cot_reduces_shortcuts": self._also_strictly(self._cot_reduces_shortcuts),
            "conflict_raises_recall": self._conflict(),
            "distraction_is_harmless": self._distraction(),
            "upper_layers": self._upper_layers(),
        }
        return {claim: list(comparisons) for claim, comparisons in found.items()}

    def _strict(self, table: pd.DataFrame) -> pd.DataFrame:
        return self.design.scores(table, position="strict")

    def _beyond_matched(self, table: pd.DataFrame) -> pd.DataFrame:
        matched = self.design.scores(table, neurons="matched").rename(columns={"score": "matched"})
        both = self.design.scores(table).merge(matched)
        return both.assign(score=both.score - both.matched).drop(columns="matched")

    def _controlled(self, compare: Callable[[Reading], Comparisons]) -> Comparisons:
        yield from compare(self.design.scores)
        yield from _as_controls(compare(self._strict), "on the strict score")
        yield from _as_controls(compare(self._beyond_matched), "beyond matched neurons")

    def _against_single_hop(self, read: Reading) -> pd.DataFrame:
        paired = read(self.scores).merge(read(self.baselines).rename(columns={"score": "single"}))
        return paired.assign(rise=paired.score - paired.single)

    def _scores_fall(self, read: Reading) -> Comparisons:
        for hop in (1, 2):
            rows = where(self._against_single_hop(read), prompting="no_cot", hop=hop)
            yield Comparison(
                f"hop {hop}'s KN score, two-hop minus single-hop", self.design.mean(rows, rows.rise), "below"
            )

    def _cot_raises_scores(self, read: Reading) -> Comparisons:
        scores = read(self.scores)
        direct = (
            where(scores, prompting="no_cot").drop(columns="prompting").rename(columns={"score": "direct"})
        )
        rises = scores[scores.prompting != "no_cot"].merge(direct)
        rises = (
            (rises.score - rises.direct)
            .groupby([rises.chain_id, rises.hop])
            .mean()
            .rename("rise")
            .reset_index()
        )
        for hop in (1, 2):
            rows = where(rises, hop=hop)
            yield Comparison(
                f"hop {hop}'s KN score, with CoT minus without", self.design.mean(rows, rows.rise)
            )

    def _recall_and_accuracy(self, read: Reading) -> Comparisons:
        rows = self._against_single_hop(read).groupby(["prompting", "chain_id"], as_index=False).rise.mean()
        rows = rows.merge(self.answers[["prompting", "chain_id", "right"]])
        # CoT may raise both the scores and the accuracy, which is not the link that is claimed.
        rows["rise"] -= rows.groupby("prompting").rise.transform("mean")
        what = "the KN score's rise from its single-hop value, in right minus wrong answers"
        yield Comparison(what, self.design.gap(rows, rows.rise, rows.right))

    def _order(self, action: str) -> Comparisons:
        rows = where(self.flips, prompting="no_cot", action=action)
        order = [("both", "hop2"), ("hop2", "hop1"), ("hop1", "random")]
        controls = [("both", "matched"), ("both", "same_relation"), ("hop2", "same_answer")]
        for first, second in order + controls:
            what = f"{_RATES[action]} of {_NAMES[first]} minus {_NAMES[second]}"
            yield Comparison(
                what, flip_gap(self.design, rows, first, second), control=(first, second) in controls
            )

    def _recall_failures(self) -> Comparisons:
        rows = where(self.flips, prompting="no_cot", action="enhance")
        both = where(rows, neurons="both")
        yield Comparison("ER of both hops", self.design.rate(both, both.flipped), threshold=1 / 3)
        for control, threshold in [("matched", 1 / 3), ("same_relation", 1 / 3), ("logit_bias", 0)]:
            estimate = flip_gap(self.design, rows, "both", control)
            yield Comparison(f"ER of both hops minus {_NAMES[control]}", estimate, "above", threshold, True)

    def _cot_changes(self, action: str) -> Comparisons:
        own = where(self.flips, action=action)
        what = f"{_RATES[action]} of both hops, with CoT minus without"
        for rows, control in [
            (where(own, neurons="both"), False),
            (paired_flips(own, "both", "random"), True),
        ]:
            estimate = self.design.gap(rows, rows.flipped, rows.prompting != "no_cot")
            yield Comparison(what + (", beyond random neurons" if control else ""), estimate, control=control)

    def _also_strictly(self, compare: Callable[[pd.DataFrame], Comparisons]) -> Comparisons:
        classes = self.classes.dropna(subset="recalled")
        yield from compare(where(classes, position=self.design.score.position))
        yield from _as_controls(compare(where(classes, position="strict")), "on the strict score")

    def _shortcuts_are_common(self, classes: pd.DataFrame) -> Comparisons:
        rows = where(classes, prompting="no_cot")
        yield Comparison(
            "share of shortcuts", self.design.rate(rows, rows.recalled != "TT"), threshold=COMMON
        )

    def _shortcuts_skip_hop1(self, classes: pd.DataFrame) -> Comparisons:
        rows = where(classes[classes.recalled != "TT"], prompting="no_cot")
        yield Comparison(
            "share of the shortcuts that skip only hop 1",
            self.design.rate(rows, rows.recalled == "FT"),
            threshold=0.5,
        )

    def _cot_reduces_shortcuts(self, classes: pd.DataFrame) -> Comparisons:
        estimate = self.design.gap(
            classes, (classes.recalled != "TT").astype(float), classes.prompting != "no_cot"
        )
        yield Comparison("share of shortcuts, with CoT minus without", estimate, "below")

    def _conflict_over(self, read: Reading, other: str) -> Comparisons:
        rival = "none" if other == "none" else f"a {other} one"
        for hop in (1, 2):
            paired = against_context(read(self.context_scores), other if other == "none" else f"{other}{hop}")
            rows = where(paired, prompting="no_cot", context=f"conflict{hop}", hop=hop)
            what = f"hop {hop}'s KN score, after a false sentence minus after {rival}"
            yield Comparison(what, self.design.mean(rows, rows.score - rows.other), control=other != "none")

    def _conflict(self) -> Comparisons:
        for other in ("none", "true", "neutral"):
            yield from self._conflict_over(self.design.scores, other)
        yield from _as_controls(self._conflict_over(self._strict, "none"), "on the strict score")

    def _distraction(self) -> Comparisons:
        def compare(read: Reading) -> Comparisons:
            paired = where(against_context(read(self.context_scores), "none"), context="distraction")
            for hop in (1, 2):
                rows = where(paired[paired.other > 0], prompting="no_cot", hop=hop)
                what = f"hop {hop}'s KN score, relative change after an unrelated sentence"
                yield Comparison(what, self.design.change(rows, rows.score, rows.other), threshold=HARMLESS)

        yield from compare(self.design.scores)
        yield from _as_controls(compare(self._strict), "on the strict score")

    def _upper_layers(self) -> Comparisons:
        for kind, note in [("own", ""), ("specific", ", without the widely shared ones")]:
            rows = where(self.sets, target="both", kind=kind)
            estimate = self.design.rate(rows, upper_share(rows.layers, self.layers))
            yield Comparison(
                f"share of a chain's neurons in the upper half{note}", estimate, "above", 0.5, bool(note)
            )


_RATES = {"enhance": "ER", "suppress": "SR"}
_NAMES = {
    "hop1": "hop 1",
    "hop2": "hop 2",
    "both": "both hops",
    "random": "random neurons",
    "matched": "matched neurons",
    "same_relation": "other facts of the same relations",
    "same_answer": "another fact with the same answer",
    "logit_bias": "a logit bias",
}


def _as_controls(comparisons: Comparisons, note: str) -> Comparisons:
    return (replace(c, what=f"{c.what}, {note}", control=True) for c in comparisons)
