"""The types that state a claim."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from math import nan, sqrt
from typing import Any, Literal

from recallscope.report.statistics import Estimate
from recallscope.tables.schema import Table

LEVEL = 0.025  # one-sided, before any correction
DEFAULT_MARGIN = 0.25  # standard deviations between clusters: half of a medium effect
MOST_DAMAGE = 15  # percent of replies that may collapse, or of unrelated facts that an edit may break
Fault = Literal["placebo passes", "edit harms", "replies collapse", "replies cut off"]


@dataclass(frozen=True)
class Control:
    """What is left of a contrast's effect once a doubt is allowed for."""

    what: str
    left: Estimate
    of: Estimate | None = None
    """The effect that `left` is a share of, if not the contrast's own. Both should then lie above zero."""


@dataclass(frozen=True)
class Check:
    """A condition without which a contrast shows nothing."""

    what: str
    estimate: Estimate
    unit: str
    failed: bool | None
    """None if the run cannot tell."""
    fault: Fault = "placebo passes"


@dataclass(frozen=True)
class Contrast:
    """One number that a finding says lies above or below a threshold."""

    what: str
    estimate: Estimate
    unit: str = ""
    _: KW_ONLY
    paper: Sequence[float] = ()
    """The paper's figure for each of its models."""
    direction: Literal["above", "below"] = "above"
    threshold: float = 0
    margin: float | None = None
    """An effect that lies less than this beyond the threshold is absent. By default, half of the paper's."""
    kind: Literal["effect", "size", "bound"] = "effect"
    """`size`: the finding is the paper's figure itself, and the threshold the least that resembles it.
    `bound`: the finding is that little changes, and the threshold the most that may."""
    decides: bool = True
    """If not, it is only shown beside the others."""
    controls: Sequence[Control] = ()
    checks: Sequence[Check] = ()
    log_odds: Estimate = Estimate()  # noqa: RUF009 (it is frozen)
    """For a rate of flips: the same contrast in the answer's log-odds."""

    @property
    def sign(self) -> int:
        return 1 if self.direction == "above" else -1

    def lead(self, value: float) -> float:
        """How far a value lies beyond the threshold, on the finding's side."""
        return self.sign * (value - self.threshold)

    @property
    def paper_effect(self) -> float:
        """The paper's weakest figure in the finding's favour. A model that matches any of them replicates."""
        return min((value for value in self.paper if self.lead(value) > 0), key=self.lead, default=nan)

    @property
    def least_effect(self) -> float:
        """The margin that is used, as a lead."""
        if self.kind != "effect":
            return 0
        if self.margin is not None:
            return self.margin
        if self.lead(self.paper_effect) > 0:
            return self.lead(self.paper_effect) / 2
        return DEFAULT_MARGIN * self.estimate.error * sqrt(self.estimate.clusters)


@dataclass(frozen=True)
class Claim:
    name: str
    study: Literal["twohop", "commonsense"]
    words: str
    contrasts: Callable[[Any], Iterable[Contrast]]
    """It is given one model's `ChainEvidence` in the two-hop study, and its `Evidence` in the other."""
    tables: Sequence[Table]
    """Those that it reads."""
    paper: str | None = None
    """The paper's figures, in words."""
    needs: str = ""
    """What a run must have for it, where that is easily left out."""
    primary: bool = True
    """Whether it shares the model's error rate. If not, it is tested alone, and changes no other verdict."""


def at_most(what: str, rate: Estimate, limit: float, fault: Fault = "placebo passes") -> Check:
    """A percentage that must not exceed the limit."""
    # Rounding must not put 3 of 20 above 15%.
    failed = round(rate.value, 9) > limit if rate.n else None
    return Check(f"{what} (at most {limit:g}%)", rate, "%", failed, fault)
