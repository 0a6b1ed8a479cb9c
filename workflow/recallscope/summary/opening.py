"""What a run asked, what it found and how far to trust it: the page's first words, and the run's last."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import isfinite
from typing import Any, get_args

import pandas as pd

from recallscope.report.claims.declare import LEVEL, Fault
from recallscope.report.claims.evidence import Evidence, stored_estimate
from recallscope.report.claims.rows import of_tested_models
from recallscope.report.claims.rule import p_beyond, p_holds
from recallscope.report.claims.verdicts import Finding, judge
from recallscope.report.groups import where
from recallscope.report.opening import Opening
from recallscope.report.statistics import MINIMUM_CLUSTERS, Estimate
from recallscope.summary.claims import EVERY_CLAIM
from recallscope.tables.claims import CLAIMS
from recallscope.twohop.bridge.claims import AT_SITE, contrast_of_shares
from recallscope.twohop.bridge.tables import BRIDGE, BRIDGE_GROUPS

TABLES = (BRIDGE, BRIDGE_GROUPS, CLAIMS)
"""Those that it reads, if the run has them."""
_BRIDGE_ASKED = (
    "“What is the capital of the country where Osaka is?” To answer, does a model go by way of Japan, the "
    "bridge? Inside the model we swap the bridge alone for another, and measure how far the answer moves, as "
    "a share of how far it moves when the subject, Osaka, is swapped. A placebo swaps two unrelated "
    "bridges."
)
_PAPERS = {"twohop": "the paper on joining two facts", "commonsense": "the paper on commonsense reasoning"}
_PAPERS_CLAIMS = [claim.name for claim in EVERY_CLAIM if claim.primary]
_SITES = {"subject": "as it reads the question", "last": "at the prompt's last token"}
_FIGURES = ("bridge", "kn_scores", "stages")


def opening(tables: Mapping[str, pd.DataFrame], model_written: Sequence[str] = ()) -> Opening:
    """From the final tables by name. `model_written` names the parts of the data that are the demo's."""
    claims = tables.get(CLAIMS.name, CLAIMS.frame())
    claims = of_tested_models(claims[claims.claim.isin(_PAPERS_CLAIMS)])
    asked, found, trust = [], [], []
    if model_written:
        trust.append(
            f"The demo's {' and '.join(model_written)} are model-written and easy. They show the method at "
            "work, and are no basis for a published result."
        )
    if BRIDGE.name in tables and BRIDGE_GROUPS.name in tables:
        groups = where(tables[BRIDGE_GROUPS.name], split="all")
        asked.append(_BRIDGE_ASKED)
        found += [
            _bridge_use(model, where(groups, model=model)) for model in tables[BRIDGE.name].model.unique()
        ]
        trust.append(
            "The bridge's share is a lower bound: a model may also use the bridge in ways that this test "
            "misses. But a bridge that is closely tied to its subject can raise it, such as Tallinn in a "
            "question about Estonia's capital. The bridge is tested without chain of thought, on questions "
            "whose two facts the model knows."
        )
    if papers := [_PAPERS[study] for study in claims.study.unique()]:
        asked.append(f"We {'also ' if asked else ''}test the findings of {' and of '.join(papers)}.")
        found += [_tally(_PAPERS[str(study)], own) for study, own in claims.groupby("study", sort=False)]
        trust += _why_open(claims)
    return Opening(asked, found, trust, _FIGURES)


def demo_facts(made_with: Mapping[str, Any]) -> list[str]:
    """For `model_written`, from each rule's settings in a table's provenance. The run's own may be others."""
    if "find_chains" not in made_with:
        return []
    graph = made_with["find_chains"].get("graph")
    return ["facts"] if not graph or graph.endswith("config/demo/graph.ttl") else []


def demo_items(items: pd.DataFrame) -> list[str]:
    """For `model_written`, from a frame of `ITEMS`."""
    return ["commonsense questions"] if (items.author == "model-written").any() else []


def _bridge_use(model: str, groups: pd.DataFrame) -> tuple[str, str]:
    """By the rule that judges the claims, since the target `bridge` alone makes no claims table.

    One site is enough to say that the bridge is used, so the sites share the error rate.
    """
    findings = {site: _judged(site, where(groups, site=site)) for site in _SITES}
    supported = [site for site, each in findings.items() if each.verdict == "supported"]
    used = [site for site in supported if _weakest_p(findings[site]) < LEVEL / len(_SITES)]
    site, other = sorted(_SITES, key=lambda site: (site not in used, site not in supported))
    share, beside = (findings[each].contrasts[0].contrast.estimate for each in (site, other))
    if not share.n:
        return f"{model} could not be tested.", "It knows no two chains whose bridges can be swapped."
    if used:
        verdict = f"{model} uses the bridge."
    elif supported:
        verdict = (
            f"It is not clear whether {model} uses the bridge: the test passes alone, but not once we allow "
            "for trying it in two places."
        )
    elif share.clusters < MINIMUM_CLUSTERS:
        verdict = (
            f"It takes {MINIMUM_CLUSTERS} bridges to tell whether {model} uses them: this run has fewer."
        )
    elif all(each.verdict == "contradicted" for each in findings.values()):
        verdict = f"The test finds little or no use of the bridge in {model}."
    elif findings[site].validity == "placebo passes":
        verdict = f"The test is not valid for {model}, since a placebo moves its answer too."
    else:
        verdict = f"It is not clear whether {model} uses the bridge."
    placebo = stored_estimate(groups, "share", site=site, path="placebo").percent()
    against = f", against {_percent(placebo.value)} for a placebo" if placebo.n else ""
    counts = f"{_counted(share.n, 'question')}, {_counted(share.clusters, 'bridge')}"
    return verdict, (
        f"{_SITES[site].capitalize()}, {_percent(share.value)} of the subject's effect on the answer runs "
        f"through the bridge alone ({_interval(share, '95% interval ')}; {counts}){against}. "
        f"{_SITES[other].capitalize()}, it is {_percent(beside.value)} ({_interval(beside)})."
    )


def _judged(site: str, rows: pd.DataFrame) -> Finding:
    contrast = contrast_of_shares(lambda path: stored_estimate(rows, "share", path=path).percent())
    (finding,) = judge([(replace(AT_SITE[site], contrasts=lambda _: [contrast]), Evidence({}))])
    return finding


def _weakest_p(finding: Finding) -> float:
    """Of the share's test and its control's. Either may be the one that passes by chance."""
    controls = (p_beyond(each.control.left, each.threshold, each.sign) for each in finding.controls)
    return max(p_holds(finding.contrasts[0].contrast), *controls)


def _tally(paper: str, claims: pd.DataFrame) -> tuple[str, str]:
    words, count = f"{paper.capitalize()}:", _counted(claims.claim.nunique(), "finding")
    decided = claims.verdict.isin(["supported", "contradicted"])
    if not decided.any():
        return words, f"this run decides none of its {count} for {' or '.join(claims.model.unique())}."
    counts = (_verdicts(str(model), own) for model, own in claims.groupby("model", sort=False).verdict)
    return words, f"of its {count}, {'; '.join(counts)}.{'' if decided.all() else ' The others stay open.'}"


def _verdicts(model: str, verdicts: pd.Series) -> str:
    """A count of none is left out: "bears out none" would read as evidence against the paper."""
    counts = {"bears out": (verdicts == "supported").sum(), "contradicts": (verdicts == "contradicted").sum()}
    said = " and ".join(f"{verb} {count}" for verb, count in counts.items() if count)
    return f"{model} {said}" if said else f"none is decided for {model}"


def _why_open(claims: pd.DataFrame) -> Iterator[str]:
    """A test that is not valid is counted as that alone, since more questions need not mend it."""
    tests = claims[claims.verdict != "not run"]
    invalid = tests.validity.isin(get_args(Fault))
    few = ~invalid & (tests.verdict == "inconclusive") & (tests.replication == "underpowered")
    reasons = {
        "there are too few questions to decide": few.sum(),
        "a check of the test itself fails, such as its placebo": invalid.sum(),
    }
    if said := ", and ".join(f"in {count} {reason}" for reason, count in reasons.items() if count):
        yield (
            f"We ran {_counted(len(tests), 'test')} of a paper's finding: {said}. "
            "That is no evidence either way."
        )


def _percent(value: float) -> str:
    return f"{value:z.1f}%".replace("-", "−") if isfinite(value) else "an unknown share"


def _interval(estimate: Estimate, name: str = "") -> str:
    if not isfinite(estimate.low):
        return "too uncertain for an interval"
    return f"{name}{_percent(estimate.low)} to {_percent(estimate.high)}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
