"""The assistant as a judge: the kinds of wrong answers, and which tokens are related to an attribute."""

from collections.abc import Mapping
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel

from recallscope.bundle import prompt_for
from recallscope.commonsense.anchors import author
from recallscope.commonsense.items import Item
from recallscope.commonsense.tables import ERRORS, ITEM, RELATED_TOKENS
from recallscope.commonsense.words import first_mention, stem, words
from recallscope.services.assistant import Assistant
from recallscope.tables.schema import only

_SHORTEST_PIECE = 4  # letters; shorter tokens begin too many words


class Diagnosis(BaseModel):
    explanation: str
    error_type: Literal["reference", "logic", "conclusion", "concept"]
    wrong_attribute: str
    right_attributes: list[str]


class Related(BaseModel):
    related: list[str]


def judge_errors(answers: pd.DataFrame, items: Mapping[str, Item], assistant: Assistant) -> pd.DataFrame:
    """The rows of `ERRORS`. An unparsable, collapsed or cut-off reply is not wrong, and is not judged."""
    wrong = answers[answers["outcome"] == "wrong"].to_dict("records")

    def case(row: Mapping[str, Any]) -> dict[str, Any]:
        item = items[row["item_id"]]
        shown = only(row, "question", "rationale", "answer")
        return shown | {"right": item.options[item.answer], "facts": item.facts}

    def check(index: int, diagnosis: Diagnosis) -> str | None:
        if diagnosis.error_type != "reference":
            return None
        if not first_mention(wrong[index]["rationale"], diagnosis.wrong_attribute):
            return "a reference error needs a wrong_attribute that is copied from the reasoning"
        return None if diagnosis.right_attributes else "a reference error needs right_attributes"

    rows, replies = [], assistant.perform("tracing", "errors", list(map(case, wrong)), Diagnosis, check)
    for row, reply in zip(wrong, replies, strict=True):
        # A misquoted attribute only rules out the top-five check. Dropping the label would bias the shares.
        diagnosis = reply.value or next(reversed(reply.rejected), None)
        label = diagnosis.model_dump() if diagnosis else dict.fromkeys(Diagnosis.model_fields)
        rows.append(only(row, *ITEM) | {"judge": assistant.name} | label)
    return ERRORS.frame(rows)


def relate_tokens(views: pd.DataFrame, anchors: pd.DataFrame, assistant: Assistant | None) -> pd.DataFrame:
    """The rows of `RELATED_TOKENS`. By rule, a token is related if it is an attribute, or begins one."""
    tokens = {
        item_id: sorted({token.strip() for top in rows["top_tokens"] for token in top} - {""})
        for item_id, rows in views.groupby("item_id", sort=False)
    }
    rows = anchors[anchors["item_id"].isin(tokens)].to_dict("records")
    related: list[list[str] | None]
    if assistant is None:
        related = [_by_rule(tokens[row["item_id"]], [row["attribute"], *row["general"]]) for row in rows]
    else:
        cases = [only(row, "attribute", "concept") | {"tokens": tokens[row["item_id"]]} for row in rows]
        requests = [prompt_for("tracing", "related", **case) for case in cases]
        related = [
            sorted({token.strip() for token in reply.value.related} & {*tokens[row["item_id"]]})
            if reply.value
            else None
            for row, reply in zip(rows, assistant.ask(requests, Related), strict=True)
        ]
    return RELATED_TOKENS.frame(
        only(row, *ITEM) | {"made_by": author(assistant), "related": found}
        for row, found in zip(rows, related, strict=True)
    )


def _by_rule(tokens: list[str], attributes: list[str]) -> list[str]:
    known = [word.text.casefold() for attribute in attributes for word in words(attribute) if word.is_content]
    return [
        token
        for token in tokens
        if any(
            stem(token) == stem(word) or (len(token) >= _SHORTEST_PIECE and word.startswith(token.casefold()))
            for word in known
        )
    ]
