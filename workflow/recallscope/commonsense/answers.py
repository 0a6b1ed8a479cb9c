"""Answering items by few-shot chain of thought (§4.1)."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from recallscope.commonsense.items import Item
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.replies import CUE, parse_answer, question_text
from recallscope.methods.collapse import has_collapsed
from recallscope.methods.grading.own import OwnGrades
from recallscope.model.generation import Request, Stage, fits, generate
from recallscope.tables.store import Store

log = logging.getLogger(__name__)
_ANSWER_TOKENS = 32
_SAVED_TOGETHER = 128


def answer_items(
    few_shot: FewShot,
    items: Sequence[Item],
    rationale_tokens: int,
    store: Store | None = None,
    grades: OwnGrades | None = None,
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
        key=lambda item: _saved_under(item, rationale_tokens),
    )
    rows = []
    for item, (rationale, said, cut_off) in zip(items, written, strict=True):
        reply = f"{rationale} {CUE}{said}.".lstrip()
        answer = _option_given(item, reply, said, grades or OwnGrades())
        kinds = {
            "right": answer == item.options[item.answer],  # as text, since some items list an option twice
            "collapsed": has_collapsed(said, rationale),
            "unparsable": answer is None,
            "cut_off": cut_off,
        }
        outcome = next((kind for kind, holds in kinds.items() if holds), "wrong")
        rows.append(
            {"item_id": item.item_id, "question": question_text(item), "reply": reply, "rationale": rationale}
            | {"cut_off": cut_off, "answer": answer, "outcome": outcome}
        )
    return rows


def fitting(few_shot: FewShot, items: Sequence[Item], rationale_tokens: int) -> Iterator[Item]:
    """Those that the model's context can hold. The others are named in the log."""
    for item in items:
        if fits(few_shot.model, _request(few_shot, item), _stages(rationale_tokens, ())):
            yield item
        else:
            log.warning("The item %s is too long for %s, and is left out", item.item_id, few_shot.model.name)


def _saved_under(item: Item, rationale_tokens: int) -> tuple[object, ...]:
    """Release 0.1.0 ended an answer such as "3.5" at its point, so what it saved for numbers is not used."""
    key = question_text(item), rationale_tokens
    return (*key, "whole line") if _has_numbers(item) else key


def _request(few_shot: FewShot, item: Item) -> Request:
    return Request(tuple(few_shot.model.encode(few_shot.prompt(question_text(item)).text)))


def _stages(rationale_tokens: int, ends: tuple[str, ...]) -> list[Stage]:
    return [Stage(rationale_tokens, ("\n",)), Stage(_ANSWER_TOKENS, ends, f" {CUE}")]


def _option_given(item: Item, reply: str, said: str, grades: OwnGrades) -> str | None:
    """A user's grade says only whether the reply gives the right option. Any other is read by the rule."""
    question, right = question_text(item), item.options[item.answer]
    is_right = grades.corrections.of(reply, {"question": question, "item_id": item.item_id})
    if is_right is None:
        is_right = grades.by_function(said, [right], question)
    if is_right:
        return right
    parsed = parse_answer(reply, item.options)
    given = None if parsed is None else item.options[parsed[0]]
    return None if given == right and is_right is False else given


def _has_numbers(item: Item) -> bool:
    """To stop at a point would cut "3.5" down to the option "3"."""
    return any(option[-1:].isdigit() for option in item.options)


def _write(few_shot: FewShot, items: list[Item], rationale_tokens: int) -> list[tuple[str, str, bool]]:
    def stops(item: Item) -> tuple[str, ...]:
        pointed = _has_numbers(item) or any("." in option.rstrip(".") for option in item.options)
        return ("\n",) if pointed else ("\n", ".")

    model, written = few_shot.model, {}
    for ends in dict.fromkeys(map(stops, items)):
        group = [item for item in items if stops(item) == ends]
        requests, stages = [_request(few_shot, item) for item in group], _stages(rationale_tokens, ends)
        for item, reply in zip(group, generate(model, requests, stages, few_shot.prefix), strict=True):
            written[item] = reply.texts[0].strip(), reply.texts[1].rstrip(". "), reply.cut_off[0]
    return [written[item] for item in items]
