"""From one model's contrasts to a verdict on each finding.

A finding holds when all its contrasts do, so its p-value is its weakest contrast's. One contrast is enough to
refute it, so there the p-value is the smallest, times their number. Each test is at 2.5%, with Holm's
correction over the model's primary claims.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from recallscope.report.claims import rule
from recallscope.report.claims.declare import LEVEL, Check, Claim, Contrast
from recallscope.report.claims.evidence import Evidence
from recallscope.report.claims.rule import Beyond, Judged, Levels, worst
from recallscope.report.statistics import MINIMUM_CLUSTERS


@dataclass(frozen=True)
class Finding:
    """What one model's run says of a claim."""

    claim: Claim
    contrasts: list[Judged]
    unguessable: dict[str, Judged]
    """The same contrasts without the chains that can be guessed, by `what`."""
    p_values: Levels | None
    """The corrected p-value of each test, unless the finding has too few clusters for any."""

    @cached_property
    def deciding(self) -> list[Judged]:
        """The contrasts that count, the least favourable first."""

        def rank(each: Judged) -> tuple[bool, bool, int, float]:
            order = rule.REPLICATION.index(each.replication)
            return not each.refutes, each.holds, order, -rule.p_holds(each.contrast)

        return sorted((each for each in self.contrasts if each.contrast.decides), key=rank)

    @cached_property
    def controls(self) -> list[Beyond]:
        """Their controls, the least favourable first."""
        every = (control for each in self.deciding for control in each.controls)
        return sorted(
            every, key=lambda c: (rule.SPECIFICITY.index(c.specificity), np.nan_to_num(c.share.value, nan=9))
        )

    @cached_property
    def checks(self) -> list[Check]:
        """Their checks, each once, the worst first."""
        every = {check.what: check for each in self.deciding for check in each.contrast.checks}
        return sorted(every.values(), key=lambda check: rule.VALIDITY.index(rule.validity(check)))

    @property
    def replication(self) -> str:
        return _together([each.replication for each in self.deciding])

    @property
    def unguessable_replication(self) -> str:
        return _together([each.replication for each in self.unguessable.values() if each.contrast.decides])

    @property
    def specificity(self) -> str:
        return worst((each.specificity for each in self.deciding), rule.SPECIFICITY)

    @property
    def validity(self) -> str:
        return worst((each.validity for each in self.deciding), rule.VALIDITY)

    @property
    def verdict(self) -> str:
        # An edit after which every reply collapsed or was cut off leaves no rate, but it was run.
        lost = any(rule.validity(check) in ("replies collapse", "replies cut off") for check in self.checks)
        if self.replication == "not run" and not lost:
            return "not run"
        if self.validity not in ("valid", "no check"):
            return "inconclusive"
        if any(each.refutes for each in self.deciding):
            return "contradicted"
        controlled = self.specificity not in ("not specific", "undecided")
        return "supported" if controlled and all(each.holds for each in self.deciding) else "inconclusive"

    @property
    def p(self) -> float | None:
        if self.p_values is None:
            return None
        against = {"reversed": self.p_values.reversed, "absent": self.p_values.absent}
        return against.get(self.replication, self.p_values.holds)


def _together(answers: list[str]) -> str:
    """A finding with only some of its contrasts measured has too little data."""
    found = worst(answers, rule.REPLICATION)
    return "underpowered" if found == "replicates" and "not run" in answers else found


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(value)) for value in adjusted[np.argsort(order)]]


def judge(claims: Sequence[tuple[Claim, Evidence]]) -> Iterator[Finding]:
    """All of one model's claims, each with the evidence of its study."""
    contrasts = {claim.name: list(claim.contrasts(evidence)) for claim, evidence in claims}
    deciding = {name: [c for c in each if c.decides] for name, each in contrasts.items()}
    primary = _corrected({claim.name: deciding[claim.name] for claim, _ in claims if claim.primary})
    for claim, evidence in claims:
        levels, p_values = primary if claim.primary else _corrected({claim.name: deciding[claim.name]})
        count = max(1, len(deciding[claim.name]))
        levels = levels._replace(absent=levels.absent / count, reversed=levels.reversed / count)
        subset = evidence.unguessable(claim.tables)
        again = [] if subset is None else claim.contrasts(subset)
        yield Finding(
            claim,
            [Judged.at(levels, c) for c in contrasts[claim.name]],
            {c.what: Judged.at(levels, replace(c, controls=())) for c in again},
            p_values.get(claim.name),
        )


def _corrected(family: dict[str, list[Contrast]]) -> tuple[Levels, dict[str, Levels]]:
    """The level at which Holm's procedure stops for each test, and each finding's corrected p-values."""
    # A finding that cannot get a verdict takes none of the error rate.
    family = {
        name: own for name, own in family.items() if any(c.estimate.clusters >= MINIMUM_CLUSTERS for c in own)
    }

    def any_of(test: Callable[[Contrast], float]) -> list[float]:
        return holm([min(map(test, own)) * len(own) for own in family.values()])

    holds = holm([max(map(rule.p_holds, own)) for own in family.values()])
    tests = holds, any_of(rule.p_absent), any_of(rule.p_reversed)
    levels = Levels(*(LEVEL / max(1, sum(p >= LEVEL for p in test)) for test in tests))
    return levels, {name: Levels(*p_values) for name, *p_values in zip(family, *tests, strict=True)}
