"""Describing latents, and the assistant's judgements of them. With no assistant, judgements are missing."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import pandas as pd
from pydantic import BaseModel, Field

from recallscope.commonsense.anchors import author
from recallscope.commonsense.tables import ITEM
from recallscope.services.assistant import Assistant
from recallscope.tables.schema import Row, only

T = TypeVar("T", bound=BaseModel)
_LATENT = ["layer", "latent"]


class Description(BaseModel):
    description: str = Field(description="One short phrase.")


class Relevance(BaseModel):
    reason: str = Field(description="One sentence.")
    score: int = Field(ge=0, le=10)


class Verdict(BaseModel):
    reason: str = Field(description="One sentence.")
    are_attributes: bool


def describe(latents: pd.DataFrame, published: pd.DataFrame, assistant: Assistant | None) -> list[Row]:
    """Rows of `DESCRIPTIONS`: Neuronpedia's, or else the assistant's, or else the bare evidence."""
    known = {(row.layer, row.latent): row.description for row in published.dropna().itertuples()}
    rows = latents.to_dict("records")
    unknown = [row for row in rows if (row["layer"], row["latent"]) not in known]
    evidence = [{key: list(row[key]) for key in ("activating", "promoted", "contexts")} for row in unknown]
    described = {key: (text, "neuronpedia") for key, text in known.items()}
    for row, reply in zip(unknown, _ask(assistant, "describe", evidence, Description), strict=True):
        if reply and (text := " ".join(reply.description.split())):
            described[row["layer"], row["latent"]] = (text, author(assistant))
        else:
            described[row["layer"], row["latent"]] = (_bare_evidence(row), "tokens")
    return [
        only(row, "model", *_LATENT, "contexts")
        | dict(zip(("description", "described_by"), described[row["layer"], row["latent"]], strict=True))
        for row in rows
    ]


def score_relevance(
    active: pd.DataFrame, anchors: pd.DataFrame, descriptions: Sequence[Row], assistant: Assistant | None
) -> list[Row]:
    """Rows of `RELEVANCE`."""
    latents = {(row["layer"], row["latent"]): row for row in descriptions}
    rows, questions = [], []
    for row in _with_anchors(active[active["prompting"] == "cot"], anchors):
        latent = latents[row["layer"], row["latent"]]
        evidence = {"description": latent["description"], "contexts": list(latent["contexts"])}
        for target, words in _targets(row).items():
            if words:
                keys = only(row, *ITEM, "question", "position", *_LATENT)
                rows.append(keys | {"target": target, "target_text": words})
                questions.append({"target": words, **evidence})
    replies = _ask(assistant, "relevance", questions, Relevance)
    return [
        row | {"relevance": reply and reply.score, "judge": assistant and assistant.name}
        for row, reply in zip(rows, replies, strict=True)
    ]


def judge_precision(active: pd.DataFrame, anchors: pd.DataFrame, assistant: Assistant | None) -> list[Row]:
    """Rows of `VERDICTS`."""
    rows = _with_anchors(active[active["position"] == "concept"], anchors)
    own = [row | {"condition": row["prompting"]} for row in rows]
    control = [
        row | {"condition": "other_concept", "concept": row["other_concept"]}
        for row in rows
        if row["prompting"] == "cot" and pd.notna(row["other_concept"]) and row["other_concept"]
    ]
    return _verdicts([*own, *control], assistant)


def judge_tuned(active: pd.DataFrame, anchors: pd.DataFrame, assistant: Assistant | None) -> list[Row]:
    """Rows of `TUNED_VERDICTS`."""
    rows = [row | {"condition": "tuned"} for row in _with_anchors(active, anchors)]
    return _verdicts(rows, assistant, "trained_on", "method", "seed")


def _verdicts(rows: Sequence[Row], assistant: Assistant | None, *carried: str) -> list[Row]:
    """The judge is not told the condition, so equal tokens get one verdict wherever they turn up."""
    rows = [row for row in rows if len(row["tokens"])]
    questions = [{"concept": row["concept"], "tokens": list(row["tokens"])} for row in rows]
    return [
        only(row, *ITEM, "condition", *_LATENT, "concept", *carried)
        | {"attributes": reply and reply.are_attributes, "judge": assistant and assistant.name}
        for row, reply in zip(rows, _ask(assistant, "attributes", questions, Verdict), strict=True)
    ]


def _ask(
    assistant: Assistant | None, name: str, fields: Sequence[Mapping[str, Any]], schema: type[T]
) -> list[T | None]:
    if assistant is None:
        return [None] * len(fields)
    return [reply.value for reply in assistant.perform("features", name, fields, schema)]


def _targets(row: Row) -> dict[str, str]:
    if row["position"] == "concept":
        return {"concept": row["concept"]}
    if row["position"] == "attribute":
        return {"predicted": row["attribute"], "general": ", ".join(row["general"])}
    start, end = row["response_span"]
    return {"response": row["reply"][start:end]}


def _bare_evidence(row: Row) -> str:
    triggers = list(row["activating"])
    fires = f"fires on {', '.join(triggers)}" if triggers else "never fires in the corpus"
    return f"{fires}; promotes {', '.join(row['promoted'])}"


def _with_anchors(active: pd.DataFrame, anchors: pd.DataFrame) -> list[Row]:
    return list(active.merge(anchors, on=list(ITEM), validate="many_to_one").to_dict("records"))
