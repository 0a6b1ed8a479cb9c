"""The five stages (§4.5), which the paper reads off plots with no figures, and wrong answers (§4.6)."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import pandas as pd

from recallscope.commonsense.tracing.tables import FAILURES, STAGE_PLACEBOS, STAGES
from recallscope.report.claims.declare import Check, Claim, Contrast
from recallscope.report.claims.evidence import Evidence, stored_estimate
from recallscope.report.statistics import Estimate

_NEEDS = "It needs an assistant LLM to sort the errors (the setting assistant)."
_ATTENTION_MARGIN = 0.05
_WORDS = {
    "augmentation": "Shallow MLPs call up a concept's attributes where it is read.",
    "broadcast": "Those attributes are carried to the end of the question.",
    "retrieval": "Attention heads fetch them when the reasoning names an attribute.",
    "reranking": "MLPs then raise the attribute that gets named above the others.",
    "answer_generation": "Heads read the rationale's conclusion, and MLPs pick the answer.",
}


def _stage(stage: str, evidence: Evidence) -> Iterator[Contrast]:
    """A contrast for each of the stage's measures, whichever those are."""
    name, rows = evidence.main_data_set(STAGES)
    for row in rows[rows.stage == stage].to_dict("records"):
        measure = row["measure"].replace("_", " ")
        unit = "of the attention" if row["measure"] == "attention" else "nats"
        placebos = evidence.rows(STAGE_PLACEBOS, dataset=name, stage=stage, measure=row["measure"])
        checks = [
            Check(
                f"the {measure} minus its control, with {each['placebo']} (must not be clearly above 0)",
                Estimate.from_row(each),
                unit,
                None if pd.isna(each["passes"]) else bool(each["passes"]),
            )
            for each in placebos.to_dict("records")
        ]
        what = f"the {measure} minus its control, on '{name}' questions"
        # The attention's error includes the draw of heads, which no number of items shrinks.
        margin = _ATTENTION_MARGIN if row["measure"] == "attention" else None
        yield Contrast(what, Estimate.from_row(row), unit, margin=margin, checks=checks)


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
    Claim(stage, "commonsense", words, partial(_stage, stage), [STAGES, STAGE_PLACEBOS])
    for stage, words in _WORDS.items()
] + [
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
