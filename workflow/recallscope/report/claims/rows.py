"""Findings as the rows of the two claims tables."""

from collections.abc import Iterator

import pandas as pd

from recallscope.report.claims import rule
from recallscope.report.claims.reasons import amount, reason
from recallscope.report.claims.rule import Beyond, Judged, p_beyond
from recallscope.report.claims.verdicts import Finding
from recallscope.report.statistics import Estimate
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS
from recallscope.tables.schema import Row


def claim_row(model: str, finding: Finding) -> Row:
    claim = finding.claim
    row = dict.fromkeys(CLAIMS.columns) | Estimate().columns() | _beside("control", Estimate())
    row |= {"model": model, "study": claim.study, "claim": claim.name, "finding": claim.words}
    row |= {"paper": claim.paper, "p": finding.p, "verdict": finding.verdict, "reason": reason(finding)}
    row["replication"] = finding.replication
    if finding.verdict == "not run":
        return row
    weakest = finding.deciding[0]
    c = weakest.contrast
    row |= {"test": _demand(c.what, c.sign, c.threshold, c.unit), "unit": c.unit, **c.estimate.columns()}
    row |= {"specificity": finding.specificity, "validity": finding.validity, "needed_n": weakest.needed_n}
    row["unguessable_replication"] = finding.unguessable_replication if finding.unguessable else None
    if finding.controls:
        worst = finding.controls[0]
        row |= _beside("control", worst.control.left) | _share(worst)
        row["control"] = _demand(worst.control.what, worst.sign, worst.threshold, "")
    return row


def contrast_rows(model: str, finding: Finding) -> Iterator[Row]:
    """Each contrast, followed by its controls, and then the finding's checks."""
    blank = dict.fromkeys(CLAIM_TESTS.columns) | {"model": model, "claim": finding.claim.name}
    for judged in finding.contrasts:
        c = judged.contrast
        own = blank | {"contrast": c.what, "unit": c.unit}
        yield own | _contrast(judged, finding.unguessable.get(c.what))
        for each in judged.controls:
            tested = _tested(each.control.left, each.threshold, each.sign) | _share(each)
            named = {"role": "control", "test": f"{c.what}, {each.control.what}"}
            yield own | tested | named | {"specificity": each.specificity}
    for check in finding.checks:
        named = {"role": "check", "test": check.what, "unit": check.unit}
        yield blank | named | check.estimate.columns() | {"validity": rule.validity(check)}


def of_tested_models(claims: pd.DataFrame) -> pd.DataFrame:
    """Rows of `CLAIMS`, less those of a model on which none of these findings of a study was tested."""
    was_run = (claims.verdict != "not run").groupby([claims.study, claims.model]).transform("any")
    return claims[was_run.astype(bool)]


def _contrast(judged: Judged, unguessable: Judged | None) -> Row:
    c = judged.contrast
    row = {
        "role": "main" if c.decides else "secondary",
        "test": c.what,
        **_tested(c.estimate, c.threshold, c.sign),
        "paper_effect": c.paper_effect,
        "paper_low": min(c.paper, default=None),
        "paper_high": max(c.paper, default=None),
        "margin": c.least_effect,
        "level": judged.levels.holds,
        **{name: getattr(judged, name) for name in ("replication", "needed_n", "specificity", "validity")},
    }
    if c.log_odds.n:
        row |= _beside("log_odds", c.log_odds)
    if unguessable:
        row |= _beside("unguessable", unguessable.contrast.estimate)
        row["unguessable_replication"] = unguessable.replication
    return row


def _tested(estimate: Estimate, threshold: float, sign: int) -> Row:
    return {
        "direction": "above" if sign > 0 else "below",
        "threshold": threshold,
        **estimate.columns(),
        "p_for": p_beyond(estimate, threshold, sign),
        "p_against": p_beyond(estimate, threshold, -sign),
    }


def _beside(name: str, estimate: Estimate) -> Row:
    parts = {"estimate": estimate.value, "low": estimate.low, "high": estimate.high, "n": estimate.n}
    return {f"{name}_{part}": value for part, value in parts.items()}


def _share(beyond: Beyond) -> Row:
    return {"share": beyond.share.value, "share_low": beyond.share.low, "share_high": beyond.share.high}


def _demand(what: str, sign: int, threshold: float, unit: str) -> str:
    return f"{what}; should be {'above' if sign > 0 else 'below'} {amount(threshold, unit)}"
