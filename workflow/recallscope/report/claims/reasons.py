"""Why a finding got its verdict, in plain words."""

from math import isfinite

from recallscope.report.claims.declare import LEVEL, Check
from recallscope.report.claims.rule import Beyond, Judged, p_holds
from recallscope.report.claims.verdicts import Finding
from recallscope.report.sheets import printed
from recallscope.report.statistics import MINIMUM_CLUSTERS

_FAULTS = {
    "placebo passes": "a placebo passes the test",
    "edit harms": "the edit harms unrelated facts",
    "replies collapse": "too many replies collapse",
    "replies cut off": "the rate depends on replies that were cut off; raise the limits in twohop.prompts",
}


def amount(value: float, unit: str) -> str:
    return f"{printed(float(value), 3)}{'' if unit == '%' else ' '}{unit}".strip()


def reason(finding: Finding) -> str:
    if finding.verdict == "not run":
        return f"This run has no observations for it. {finding.claim.needs}".strip()
    weakest = finding.deciding[0]
    if finding.checks and finding.checks[0].failed:
        return _invalid(finding.checks[0])
    sentences = [_replication(weakest)]
    if finding.validity == "unchecked" and (weakest.holds or weakest.refutes):
        sentences.append(f"No verdict, since a check has too little data: {finding.checks[0].what}.")
    if finding.controls and (weakest.holds or finding.specificity == "not specific"):
        sentences.append(_specificity(finding.controls[0]))
    return " ".join(sentences)


def _invalid(check: Check) -> str:
    found = f" is {amount(check.estimate.value, check.unit)}" if isfinite(check.estimate.value) else ""
    return f"No verdict, since {_FAULTS[check.fault]}: {check.what}{found}."


def _replication(judged: Judged) -> str:
    c = judged.contrast
    found = f"{c.what} is {amount(c.estimate.value, c.unit)}"
    match judged.replication:
        case "replicates":
            return "Every contrast replicates."
        case "reversed":
            # A share of 1% goes the other way only from a threshold that the reader is told.
            side = "below" if c.sign > 0 else "above"
            beside = f", clearly {side} {amount(c.threshold, c.unit)}" if c.threshold else ""
            return f"It goes the other way: {found}{beside}."
        case "absent":
            line = amount(c.threshold + c.sign * c.least_effect, c.unit)
            return f"The effect is excluded: {found}, clearly short of {line}."
        case "smaller than reported":
            start = "It holds, but the" if judged.holds else "The"
            return f"{start} paper's effect is excluded: {found}, against {amount(c.paper_effect, c.unit)}."
        case "not run":
            return f"Too little data: there are no observations of {c.what}."
    if c.estimate.clusters < MINIMUM_CLUSTERS:
        why = f"has {c.estimate.clusters} independent groups, and a verdict needs {MINIMUM_CLUSTERS}"
    elif p_holds(c) < LEVEL:
        why = "holds alone, but not once the number of findings is allowed for"
    else:
        why = "is not decided either way"
    needed = f" It has n = {c.estimate.n:,}; about {judged.needed_n:,} would do." if judged.needed_n else ""
    return f"Too little data: {c.what} {why}.{needed}"


def _specificity(beyond: Beyond) -> str:
    left = f"{printed(100 * beyond.share.value, 2)}% of the effect is left {beyond.control.what}"
    return {
        "specific": "It passes every control.",
        "partly specific": f"It passes every control, but only {left}.",
        "not specific": f"A control fails: {left}.",
        "undecided": f"Too little data to tell whether any effect is left {beyond.control.what}.",
    }[beyond.specificity]
