"""The knowledge filter's measurement: does the model answer each single-hop question?"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.grader import Grader


def ask_facts(
    asker: Asker, facts: pd.DataFrame, questions: pd.DataFrame, grader: Grader | None = None
) -> Iterator[dict[str, Any]]:
    grader = grader or Grader(facts)
    asked = questions.merge(facts[["fact_id", "answers"]]).sort_values(["fact_id", "paraphrase"])
    replies = asker.ask([Ask(question) for question in asked.question], "single-hop questions")
    for row, reply in zip(asked.itertuples(), replies, strict=True):
        yield {
            "model": asker.model.name,
            "fact_id": row.fact_id,
            "paraphrase": row.paraphrase,
            "question": row.question,
            "reply": reply.answer,
            **reply.graded(grader.is_right(row.question, reply.answer, row.answers)),
        }
