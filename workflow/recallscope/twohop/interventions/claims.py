"""The claims about ER and SR (§5.3, Tables 2, 3). Figures are for Mistral-7B, Llama-2-7B and Llama-3-8B."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from recallscope.report.claims.declare import MOST_DAMAGE, Check, Claim, Contrast, Control, at_most
from recallscope.report.statistics import MINIMUM_CLUSTERS
from recallscope.twohop.evidence import ChainEvidence, Values, only
from recallscope.twohop.interventions.summary import main_flips
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.layouts import PROMPTINGS
from recallscope.twohop.scores.claims import NEEDS_COT, cut_off_shift, promptings_run
from recallscope.twohop.scores.tables import ANSWERS

_PAPER = {
    ("enhance", "no_cot", "hop1"): np.array([18.19, 19.58, 21.24]),
    ("enhance", "no_cot", "hop2"): np.array([28.57, 30.39, 34.51]),
    ("enhance", "no_cot", "both"): np.array([31.05, 34.97, 38.05]),
    ("enhance", "no_cot", "random"): np.array([2.74, 17.79, 0.88]),
    ("enhance", "zero_shot", "both"): np.array([53.50, 56.23, 54.79]),
    ("enhance", "few_shot", "both"): np.array([39.60, 48.09, 51.02]),
    ("suppress", "no_cot", "hop1"): np.array([32.28, 38.07, 38.07]),
    ("suppress", "no_cot", "hop2"): np.array([46.70, 50.78, 53.03]),
    ("suppress", "no_cot", "both"): np.array([77.29, 63.85, 91.61]),
    ("suppress", "no_cot", "random"): np.array([9.02, 25.54, 3.65]),
    ("suppress", "zero_shot", "both"): np.array([68.43, 71.80, 74.16]),
    ("suppress", "few_shot", "both"): np.array([50.48, 32.09, 65.92]),
}
_RATES = {"enhance": "ER", "suppress": "SR"}
_DOING = {"enhance": "enhancing", "suppress": "suppressing"}
_NAMES = {
    "hop1": "hop 1",
    "hop2": "hop 2",
    "both": "both hops",
    "random": "random neurons",
    "matched": "matched neurons",
    "same_relation": "other facts of the same relations",
    "same_answer": "another fact with the same answer",
    "logit_bias": "a logit bias that copies the direct path",
}


def _flips(chains: ChainEvidence) -> pd.DataFrame:
    return main_flips(chains.rows(EDITED), chains.interventions)


def _unrelated(chains: ChainEvidence) -> pd.DataFrame:
    rows = chains.rows(EDITED, asked="unrelated")
    return rows.assign(broken=~rows.right | rows.collapsed)


@dataclass(frozen=True)
class _Edits:
    """Enhancing or suppressing, on one model."""

    chains: ChainEvidence
    action: str

    def read(self, neurons: str, prompting: str = "no_cot", column: str = "flipped") -> Values:
        return self.chains.values(_flips, column, action=self.action, prompting=prompting, neurons=neurons)

    def checks(self, *conditions: tuple[str, str]) -> list[Check]:
        """Harm, which is measured for both hops' neurons, and lost replies for each set and prompting."""
        doing, rate = _DOING[self.action], self.chains.rate
        broken = rate(self.chains.values(_unrelated, "broken", action=self.action))
        harm = at_most(f"the share of unrelated facts that {doing} breaks", broken, MOST_DAMAGE, "edit harms")
        # A few unharmed facts do not show that the edit is harmless.
        checks = [harm if harm.failed or broken.clusters >= MINIMUM_CLUSTERS else replace(harm, failed=None)]
        for neurons, prompting in conditions:
            what = f"the share of replies that collapse on {doing} {_NAMES[neurons]}, {PROMPTINGS[prompting]}"
            collapsed = rate(self.read(neurons, prompting, "collapsed"))
            checks.append(at_most(what, collapsed, MOST_DAMAGE, "replies collapse"))
            checks.append(self._cut_off(neurons, prompting))
        return checks

    def _cut_off(self, neurons: str, prompting: str) -> Check:
        kept, every = (self.read(neurons, prompting, c) for c in ("flipped", "flipped_with_cut_off"))
        what = f"{_RATES[self.action]} of {_NAMES[neurons]}, {PROMPTINGS[prompting]}"
        return cut_off_shift(self.chains, what, kept, every)

    def difference(self, first: str, second: str, *controls: Control) -> Contrast:
        odds = partial(self.read, column="log_odds_change")
        return Contrast(
            f"{_RATES[self.action]} of {_NAMES[first]} minus {_NAMES[second]}",
            self.chains.rate_difference(self.read(first) - self.read(second)),
            "points",
            paper=list(_PAPER[self.action, "no_cot", first] - _PAPER[self.action, "no_cot", second]),
            controls=controls,
            checks=self.checks((first, "no_cot"), (second, "no_cot")),
            log_odds=self.chains.mean(odds(first) - odds(second)),
        )

    def control(self, what: str, own: str, first: str, second: str) -> Control:
        """`first` minus `second`, as a share of the lead of `own` over random neurons on the same chains."""
        left, lead = self.read(first) - self.read(second), self.read(own) - self.read("random")
        both = np.isfinite(left + lead)
        return Control(what, *(self.chains.rate_difference(only(each, both)) for each in (left, lead)))

    def beyond(self, own: str, *others: str, named: bool = True) -> list[Control]:
        """`named` says whose lead over random neurons is meant, where that is not the contrast itself."""
        whose = f"for {_NAMES[own]}, " if named else ""
        return [self.control(f"{whose}beyond {_NAMES[other]}", own, own, other) for other in others]

    def against_random(self, *further: Control) -> Contrast:
        specific = self.control("without the widely shared neurons", "both", "specific", "random")
        others = self.beyond("both", "matched", "same_relation", named=False)
        return self.difference("both", "random", *others, specific, *further)

    def only_the_answer(self) -> list[Control]:
        """Hop 2's neurons may push the answer's token without recalling anything."""
        return self.beyond("hop2", "same_answer", "logit_bias")


def _beats_random(action: str, chains: ChainEvidence) -> Iterator[Contrast]:
    yield _Edits(chains, action).against_random()


def _order(action: str, chains: ChainEvidence) -> Iterator[Contrast]:
    edits = _Edits(chains, action)
    yield edits.difference("both", "hop2", *edits.beyond("both", "matched", "same_relation"))
    yield edits.difference("hop2", "hop1", *edits.only_the_answer())
    yield edits.difference("hop1", "random")


def _recall_failures(chains: ChainEvidence) -> Iterator[Contrast]:
    """The paper's own rates straddle a third, so no run like its own could show that they are above it."""
    edits = _Edits(chains, "enhance")
    repaired = Contrast(
        "ER of both hops",
        chains.rate(edits.read("both")),
        "%",
        paper=list(_PAPER["enhance", "no_cot", "both"]),
        threshold=100 / 6,
        kind="size",
        checks=edits.checks(("both", "no_cot")),
        log_odds=chains.mean(edits.read("both", column="log_odds_change")),
    )
    yield repaired
    yield edits.against_random(*edits.only_the_answer())
    literal = replace(repaired, what="ER of both hops, against exactly a third", threshold=100 / 3)
    yield replace(literal, kind="effect", decides=False)


def _with_cot(action: str, chains: ChainEvidence) -> Iterator[Contrast]:
    edits = _Edits(chains, action)
    for prompting in (name for name in promptings_run(chains) if name != "no_cot"):
        both, random, odds = (
            np.array([edits.read(neurons, name, column) for name in (prompting, "no_cot")])
            for neurons, column in [("both", "flipped"), ("random", "flipped"), ("both", "log_odds_change")]
        )
        yield Contrast(
            f"{_RATES[action]} of both hops, {PROMPTINGS[prompting]} minus no CoT",
            chains.rate_gap(*both),
            "points",
            paper=list(_PAPER[action, prompting, "both"] - _PAPER[action, "no_cot", "both"]),
            direction="above" if action == "enhance" else "below",
            controls=[Control("beyond random neurons", chains.rate_gap(*(both - random)))],
            checks=edits.checks(("both", prompting), ("both", "no_cot")),
            log_odds=chains.gap(*odds),
        )


CLAIMS = [
    Claim(
        "enhance_beats_random",
        "twohop",
        "Enhancing a chain's own neurons repairs more answers than enhancing as many random ones.",
        partial(_beats_random, "enhance"),
        [EDITED],
        "31–38% against 1–18%",
    ),
    Claim(
        "suppress_beats_random",
        "twohop",
        "Suppressing a chain's own neurons breaks more answers than suppressing as many random ones.",
        partial(_beats_random, "suppress"),
        [EDITED],
        "64–92% against 4–26%",
    ),
    Claim(
        "enhance_order",
        "twohop",
        "Enhancing repairs most with both hops' neurons, then hop 2's, then hop 1's, then random ones.",
        partial(_order, "enhance"),
        [EDITED],
        "Mistral-7B: 31%, 29%, 18%, 3%",
    ),
    Claim(
        "suppress_order",
        "twohop",
        "Suppressing breaks most with both hops' neurons, then hop 2's, then hop 1's, then random ones.",
        partial(_order, "suppress"),
        [EDITED],
        "Mistral-7B: 77%, 47%, 32%, 9%",
    ),
    Claim(
        "third_are_recall_failures",
        "twohop",
        "About a third of wrong answers, or more, are failures to recall.",
        _recall_failures,
        [EDITED],
        "31% to 38%",
    ),
    Claim(
        "cot_lowers_suppress",
        "twohop",
        "With chain of thought, suppressing breaks fewer answers.",
        partial(_with_cot, "suppress"),
        [EDITED, ANSWERS],
        "64–92% without; 68–74% zero-shot; 32–66% few-shot",
        NEEDS_COT,
    ),
    Claim(
        "cot_raises_enhance",
        "twohop",
        "With chain of thought, enhancing repairs more answers.",
        partial(_with_cot, "enhance"),
        [EDITED, ANSWERS],
        "31–38% without; 54–56% zero-shot; 40–51% few-shot",
        NEEDS_COT,
    ),
]
