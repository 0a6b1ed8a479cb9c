"""The rationales that are learnt: the data set's, the assistant's, or the model's own."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from recallscope.bundle import prompts
from recallscope.commonsense.items import Item
from recallscope.commonsense.replies import question_text, split_reply
from recallscope.errors import RecallscopeError
from recallscope.services.assistant import Assistant

log = logging.getLogger(__name__)
RationaleWriter = Callable[[Sequence[Item]], list[str]]
"""Gives each item a rationale, or an empty text."""
_SMALLEST_ROUND = 32


class Reasoning(BaseModel):
    rationale: str


def collect(
    items: Sequence[Item], write: RationaleWriter, count: int | None, dataset: str
) -> list[dict[str, str]]:
    """The first `count` items that get a rationale. Few more than that are paid for."""
    rows: list[dict[str, str]] = []
    wanted, tried = count or len(items), 0
    while tried < len(items) and len(rows) < wanted:
        part = items[tried : tried + max(wanted - len(rows), _SMALLEST_ROUND)]
        tried += len(part)
        for item, text in zip(part, write(part), strict=True):
            # A rationale that goes on to give the answer would teach the model to answer twice.
            if rationale := split_reply(text)[0].strip():
                rows.append({"item_id": item.item_id, "rationale": rationale})
    if not rows:
        raise RecallscopeError(
            f"None of the {len(items)} training items of '{dataset}' has a rationale to learn. "
            f"Set tuning.rationales.{dataset} to another source: dataset, assistant or model."
        )
    log.info("%d of the %d training items that were tried have a rationale", len(rows), tried)
    return rows[:wanted]


def from_dataset(items: Sequence[Item]) -> list[str]:
    return [item.rationale for item in items]


def from_assistant(assistant: Assistant, items: Sequence[Item]) -> list[str]:
    def check(index: int, reply: Reasoning) -> str | None:
        return None if split_reply(reply.rationale)[0].strip() else "it has no reasoning before the answer."

    template = prompts("tuning")["rationale"]
    asked = [
        template.format(question=question_text(item), answer=item.options[item.answer]) for item in items
    ]
    return [reply.value.rationale if reply.value else "" for reply in assistant.ask(asked, Reasoning, check)]


def from_answers(answers: Sequence[Mapping[str, Any]]) -> list[str]:
    """The model's own rationales that it finished, and that led to the right answer."""
    return [row["rationale"] if row["outcome"] == "right" and not row["cut_off"] else "" for row in answers]
