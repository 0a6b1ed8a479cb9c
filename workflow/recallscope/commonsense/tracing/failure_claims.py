"""The claims about wrong commonsense answers (§4.6)."""

from collections.abc import Iterator
from dataclasses import replace

from recallscope.commonsense.tracing.tables import FAILURES
from recallscope.report.claims.declare import Claim, Contrast
from recallscope.report.claims.evidence import Evidence, stored_estimate

_NEEDS = "It needs an assistant LLM to sort the errors (the setting assistant)."


def _most(evidence: Evidence, measure: str, what: str) -> Contrast:
    name, rows = evidence.main_data_set(FAILURES)
    share = replace(stored_estimate(rows, "share", measure=measure), is_rate=True).percent()
    return Contrast(f"{what}, model-labelled, on '{name}' questions", share, "%", threshold=50)


def _reference_errors(evidence: Evidence) -> Iterator[Contrast]:
    yield replace(_most(evidence, "reference", "the share of the errors that are a wrong fact"), paper=[74])


def _top_five(evidence: Evidence) -> Iterator[Contrast]:
    what = "the share of the wrong facts that had the right one among the five likeliest tokens"
    yield replace(_most(evidence, "top_five", what), margin=10)


CLAIMS = [
    Claim(
        "reference_errors",
        "commonsense",
        "Most wrong answers come from recalling a wrong attribute.",
        _reference_errors,
        [FAILURES],
        "74%",
        _NEEDS,
    ),
    Claim(
        "right_attribute_in_top_five",
        "commonsense",
        "When a wrong attribute is recalled, the right one is usually among the five likeliest tokens.",
        _top_five,
        [FAILURES],
        needs=_NEEDS,
    ),
]
