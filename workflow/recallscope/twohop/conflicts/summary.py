"""KN scores and answers with a sentence before the question."""

import pandas as pd

from recallscope.report.groups import where
from recallscope.twohop.columns import UNUSABLE
from recallscope.twohop.design import Design, RowStream

CONTEXTS = (
    "none",
    "distraction",
    *(f"{kind}{hop}" for hop in (1, 2) for kind in ("conflict", "true", "neutral")),
)


def against_context(scores: pd.DataFrame, context: str) -> pd.DataFrame:
    """Adds each chain's score under that context, as `other`."""
    return scores.merge(
        where(scores, context=context).drop(columns="context").rename(columns={"score": "other"})
    )


def conflicts(design: Design, scores: pd.DataFrame) -> RowStream:
    for key, rows in design.runs(
        against_context(design.scores(scores), "none"), context=CONTEXTS, hop=(1, 2)
    ):
        yield {**key, "measure": "score", **design.mean(rows, rows.score).columns()}
        if key["context"] != "none":
            yield {**key, "measure": "change", **design.mean(rows, rows.score - rows.other).columns()}


def conflict_answers(design: Design, answers: pd.DataFrame) -> RowStream:
    for key, rows in design.runs(answers, context=CONTEXTS):
        for follows in ("memory", "context", "other", *UNUSABLE):
            yield {**key, "follows": follows, **design.rate(rows, rows.follows == follows).columns("rate")}
