"""Answering items by few-shot chain of thought (§4.1)."""

from collections.abc import Sequence
from typing import Any

from recallscope.commonsense.items import Item
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.replies import CUE, parse_answer, question_text
from recallscope.model.generation import Request, Stage, generate
from recallscope.tables.store import Store

_ANSWER_TOKENS = 32
_SAVED_TOGETHER = 128


def answer_items(
    few_shot: FewShot, items: Sequence[Item], rationale_tokens: int, store: Store | None = None
) -> list[dict[str, Any]]:
    """Each item's row of `ANSWERS`, without `model` and `dataset`. Scope the store by `few_shot.scope`.

    A rationale ends with its line or after `rationale_tokens`. The words that announce the answer are then
    written for a model that has not written them, so that one that rambles still answers.
    """
    written = (store or Store()).complete(
        items,
        lambda batch: _write(few_shot, batch, rationale_tokens),
        _SAVED_TOGETHER,
        "Answers",
        key=lambda item: (question_text(item), rationale_tokens),
    )
    rows = []
    for item, (rationale, said, cut_off) in zip(items, written, strict=True):
        reply = f"{rationale} {CUE}{said}.".lstrip()
        parsed = parse_answer(reply, item.options)
        outcome = "unparsable"
        if parsed:  # compared as text, since some items list an option twice
            outcome = "right" if item.options[parsed[0]] == item.options[item.answer] else "wrong"
        rows.append(
            {"item_id": item.item_id, "question": question_text(item), "reply": reply, "rationale": rationale}
            | {"cut_off": cut_off, "answer": parsed and item.options[parsed[0]], "outcome": outcome}
        )
    return rows


def _write(few_shot: FewShot, items: list[Item], rationale_tokens: int) -> list[tuple[str, str, bool]]:
    def stops(item: Item) -> tuple[str, ...]:
        return ("\n",) if any("." in option.rstrip(".") for option in item.options) else ("\n", ".")

    model, written = few_shot.model, {}
    for ends in dict.fromkeys(map(stops, items)):
        group = [item for item in items if stops(item) == ends]
        requests = [Request(tuple(model.encode(few_shot.prompt(question_text(item)).text))) for item in group]
        stages = [Stage(rationale_tokens, ("\n",)), Stage(_ANSWER_TOKENS, ends, f" {CUE}")]
        for item, reply in zip(group, generate(model, requests, stages, few_shot.prefix), strict=True):
            written[item] = reply.texts[0].strip(), reply.texts[1].rstrip(". "), reply.cut_off[0]
    return [written[item] for item in items]
