"""The three answers for one contrast: does it replicate, is it specific, and is its test valid?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil, isfinite, nan, sqrt
from typing import NamedTuple

from scipy.special import stdtrit

from recallscope.report.claims.declare import LEVEL, Check, Contrast, Control
from recallscope.report.statistics import MINIMUM_CLUSTERS, Estimate, share

POWER = 0.8
# Each runs from the worst answer to the best.
REPLICATION = ("reversed", "absent", "smaller than reported", "underpowered", "replicates", "not run")
SPECIFICITY = ("not specific", "undecided", "partly specific", "specific", "no further control")
VALIDITY = (
    "edit harms",
    "replies collapse",
    "replies cut off",
    "placebo passes",
    "unchecked",
    "valid",
    "no check",
)


class Levels(NamedTuple):
    """The p-value under which each one-sided test succeeds."""

    holds: float = LEVEL
    absent: float = LEVEL
    reversed: float = LEVEL


def worst(answers: Iterable[str], order: Sequence[str]) -> str:
    return min(answers, key=order.index, default=order[-1])


def p_beyond(estimate: Estimate, line: float, sign: int) -> float:
    """The p-value for lying above the line, or below it if `sign` is negative."""
    if estimate.clusters < MINIMUM_CLUSTERS or not isfinite(line + estimate.value):
        return 1.0
    return estimate.p_above(line) if sign > 0 else estimate.p_below(line)


def p_holds(c: Contrast) -> float:
    return p_beyond(c.estimate, c.threshold, c.sign)


def p_reversed(c: Contrast) -> float:
    return p_beyond(c.estimate, c.threshold, -c.sign)


def p_absent(c: Contrast) -> float:
    """One side of an equivalence test. An effect beyond its other side is no more in the finding's favour."""
    return p_beyond(c.estimate, c.threshold + c.sign * c.least_effect, -c.sign)


def p_smaller(c: Contrast) -> float:
    return 1.0 if c.kind == "bound" else p_beyond(c.estimate, c.paper_effect, -c.sign)


def replication(c: Contrast, levels: Levels) -> str:
    if not c.estimate.n:
        return "not run"
    if c.kind != "size" and p_reversed(c) < levels.reversed:
        return "reversed"
    holds = p_holds(c) < levels.holds
    if not holds and c.kind != "bound" and p_absent(c) < levels.absent:
        return "absent"
    if p_smaller(c) < LEVEL:
        return "smaller than reported"
    return "replicates" if holds else "underpowered"


def needed_n(c: Contrast, levels: Levels) -> int | None:
    """The observations, in clusters like these, that find the paper's effect 80% of the time.

    Where the run has that many and is still undecided, those that would decide an effect like its own.
    """
    found = c.estimate
    if not found.clusters:
        return None
    least = found.n * MINIMUM_CLUSTERS / found.clusters
    expected = c.lead(c.paper_effect)
    if not expected > 0:
        expected = c.lead(0) if c.kind == "bound" else 2 * c.least_effect
    errors = [found.error] * 2
    if found.is_rate:  # its error depends on where it lies
        rates = (min(max(c.threshold + c.sign * lead, 0), found.whole) for lead in (0, expected))
        errors = [sqrt(rate * (found.whole - rate) / found.effective_n) for rate in rates]
    freedom = max(found.clusters, MINIMUM_CLUSTERS) - 1
    own = max(abs(c.lead(found.value)), c.least_effect - c.lead(found.value))
    for effect, level in [(expected, levels.holds), (own, min(levels))]:
        reach = stdtrit(freedom, 1 - level) * errors[0] + stdtrit(freedom, POWER) * errors[1]
        needed = found.n * (reach / effect) ** 2 if effect > 0 else nan
        if (needed := max(least, needed)) > found.n:
            return ceil(needed)
    return None


@dataclass(frozen=True)
class Beyond:
    """A contrast's effect beyond one control."""

    control: Control
    threshold: float
    sign: int
    share: Estimate
    specificity: str


def beyond(c: Contrast, control: Control) -> Beyond:
    """A finding must pass all its controls, so their number needs no correction."""
    whole, threshold, sign = (c.estimate, c.threshold, c.sign) if control.of is None else (control.of, 0, 1)
    left = share(control.left, whole, threshold)
    mostly_gone = left.high < 0.5 and p_beyond(whole, threshold, sign) < LEVEL
    if control.left.clusters < MINIMUM_CLUSTERS:
        answer = "undecided"
    elif p_beyond(control.left, threshold, sign) < LEVEL:
        answer = "partly specific" if mostly_gone else "specific"
    else:
        answer = "not specific" if mostly_gone else "undecided"
    return Beyond(control, threshold, sign, left, answer)


def validity(check: Check) -> str:
    if check.failed is None:
        return "unchecked"
    return check.fault if check.failed else "valid"


@dataclass(frozen=True)
class Judged:
    contrast: Contrast
    levels: Levels
    replication: str
    controls: list[Beyond]

    @classmethod
    def at(cls, levels: Levels, c: Contrast) -> "Judged":
        return cls(c, levels, replication(c, levels), [beyond(c, control) for control in c.controls])

    @property
    def specificity(self) -> str:
        return worst((each.specificity for each in self.controls), SPECIFICITY)

    @property
    def validity(self) -> str:
        return worst(map(validity, self.contrast.checks), VALIDITY)

    @property
    def holds(self) -> bool:
        """A smaller effect than reported still bears a finding out, unless its size is the finding."""
        if self.contrast.kind == "size":
            return self.replication == "replicates"
        return p_holds(self.contrast) < self.levels.holds

    @property
    def refutes(self) -> bool:
        too_small = self.contrast.kind == "size" and p_smaller(self.contrast) < self.levels.absent
        return too_small or self.replication in ("absent", "reversed")

    @property
    def needed_n(self) -> int | None:
        return needed_n(self.contrast, self.levels) if self.replication == "underpowered" else None
