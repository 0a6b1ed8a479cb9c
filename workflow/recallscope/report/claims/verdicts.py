"""The rule that turns comparisons into verdicts.

A finding is supported when every one of its comparisons holds, controls included, so its p-value is its
weakest comparison's. It is contradicted when one of its main comparisons goes the other way. Each
direction is tested at 2.5%, with Holm's correction over all findings and models, so the chance of any
false verdict in a table stays below 5%. No verdict rests on fewer than 20 clusters.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from recallscope.report.claims.findings import FINDINGS
from recallscope.report.statistics import MINIMUM_CLUSTERS, Estimate

LEVEL = 0.025
Key = tuple[str, str]
"""(model, claim)"""


@dataclass(frozen=True)
class Comparison:
    what: str
    estimate: Estimate
    direction: Literal["above", "below"] = "above"
    threshold: float = 0.0
    control: bool = False

    def p(self, in_favour: bool) -> float:
        if self.estimate.clusters < MINIMUM_CLUSTERS:
            return 1.0
        above = (self.direction == "above") == in_favour
        return (self.estimate.p_above if above else self.estimate.p_below)(self.threshold)

    @property
    def lead(self) -> float:
        """How far it lies on the finding's side, in standard errors."""
        distance = (self.estimate.value - self.threshold) * (1 if self.direction == "above" else -1)
        return float(np.nan_to_num(distance / self.estimate.error if self.estimate.error > 0 else 0))

    def __str__(self) -> str:
        return f"{self.what}; should be {self.direction} " + f"{self.threshold:.2g}".replace("-", "−")


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(value)) for value in adjusted[np.argsort(order)]]


def claims(evidence: Mapping[Key, list[Comparison]]) -> Iterator[dict[str, Any]]:
    """The rows of `CLAIMS`."""
    mains = {key: [c for c in comparisons if not c.control] for key, comparisons in evidence.items()}
    # A finding that cannot get a verdict takes none of the error rate.
    judged = [
        key for key, main in mains.items() if any(c.estimate.clusters >= MINIMUM_CLUSTERS for c in main)
    ]
    for_it = holm([max(c.p(True) for c in evidence[key]) for key in judged])
    against = holm([min(c.p(False) for c in mains[key]) * len(mains[key]) for key in judged])
    adjusted = dict(zip(judged, zip(for_it, against, strict=True), strict=True))
    for (model, claim), comparisons in evidence.items():
        p_for, p_against = adjusted.get((model, claim), (None, None))
        verdict, reason = _verdict(comparisons, p_for, p_against)
        main, control = (_weakest([c for c in comparisons if c.control == role]) for role in (False, True))
        finding, controlled = FINDINGS[claim], control.estimate if control else Estimate()
        yield {
            "model": model,
            "study": finding.study,
            "claim": claim,
            "finding": finding.words,
            "paper": finding.paper,
            "test": str(main) if main else None,
            **(main.estimate if main else Estimate()).columns(),
            "control": str(control) if control else None,
            "control_estimate": controlled.value,
            **{f"control_{name}": getattr(controlled, name) for name in ("low", "high", "n")},
            "p": p_against if verdict == "contradicted" else p_for,
            "verdict": verdict,
            "reason": f"{reason} {finding.needs}".strip() if verdict == "not run" else reason,
        }


def claim_tests(evidence: Mapping[Key, list[Comparison]]) -> Iterator[dict[str, Any]]:
    """The rows of `CLAIM_TESTS`."""
    for (model, claim), comparisons in evidence.items():
        for c in comparisons:
            yield {
                "model": model,
                "claim": claim,
                "role": "control" if c.control else "main",
                "test": c.what,
                "direction": c.direction,
                "threshold": c.threshold,
                **c.estimate.columns(),
                "p_for": c.p(True),
                "p_against": c.p(False),
            }


def _weakest(comparisons: list[Comparison]) -> Comparison | None:
    return min(comparisons, key=lambda c: (c.estimate.n == 0, c.lead), default=None)


def _verdict(comparisons: list[Comparison], p_for: float | None, p_against: float | None) -> tuple[str, str]:
    main = [c for c in comparisons if not c.control]
    if not any(c.estimate.n for c in main):
        return "not run", "This run has no observations for it."
    if p_against is not None and p_against < LEVEL:
        return "contradicted", "A main comparison goes the other way."
    if p_for is not None and p_for < LEVEL:
        return "supported", "Every comparison holds, controls included."
    for role, some in [("A main comparison", main), ("A control", [c for c in comparisons if c.control])]:
        if (fewest := min((c.estimate.clusters for c in some), default=MINIMUM_CLUSTERS)) < MINIMUM_CLUSTERS:
            return (
                "inconclusive",
                f"{role} has {fewest} independent groups; a verdict needs {MINIMUM_CLUSTERS}.",
            )
        if any(c.p(True) >= LEVEL for c in some):
            return "inconclusive", f"{role} does not clearly hold."
    return "inconclusive", "It holds alone, but not once the number of findings tested is allowed for."
