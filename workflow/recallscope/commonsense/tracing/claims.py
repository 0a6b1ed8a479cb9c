"""The five stages of commonsense recall (§4.5). The paper reads them off plots, and gives no figures."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from recallscope.commonsense.tracing.tables import STAGE_PLACEBOS, STAGES
from recallscope.report.claims.declare import Check, Claim, Contrast
from recallscope.report.claims.evidence import Evidence
from recallscope.report.statistics import Estimate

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
                f"the {measure} minus its control, with {each['placebo']} (not clearly above 0)",
                Estimate.from_row(each),
                unit,
                None if pd.isna(each["passes"]) else bool(each["passes"]),
            )
            for each in placebos.to_dict("records")
        ]
        what = f"the {measure} minus its control, on '{name}' questions"
        yield Contrast(what, Estimate.from_row(row), unit, checks=checks)


CLAIMS = [
    Claim(stage, "commonsense", words, partial(_stage, stage), [STAGES, STAGE_PLACEBOS])
    for stage, words in _WORDS.items()
]
