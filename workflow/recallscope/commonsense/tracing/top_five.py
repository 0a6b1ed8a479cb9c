"""Did the model know better? The right attribute's rank where a reference error begins (§4.6)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd
import torch

from recallscope.commonsense.passages import Text, first_token
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.tables import ITEM, TOP_FIVE
from recallscope.commonsense.words import Span, first_mention, new_words, stems, words
from recallscope.model.patching import last_state
from recallscope.tables.schema import only
from recallscope.tables.store import Store

_TOP = 5
_NO_BETTER = "no right attribute begins with another token than the wrong one"


class Fork(NamedTuple):
    """The place where a rationale's attribute begins."""

    before: list[int]
    said: int
    better: list[int]
    """The first tokens of the attributes that should have stood there."""


def check_top_five(
    few_shot: FewShot, errors: pd.DataFrame, answers: pd.DataFrame, store: Store | None = None
) -> list[dict[str, Any]]:
    """The rows of `TOP_FIVE`. Scope the store by `few_shot.scope`."""
    rows = errors[errors["error_type"] == "reference"].merge(answers, on=list(ITEM)).to_dict("records")
    cases = [
        (row["question"], row["rationale"], row["wrong_attribute"], list(row["right_attributes"]))
        for row in rows
    ]
    checks = (store or Store()).complete(
        cases, lambda batch: (_check(few_shot, *case) for case in batch), 8, "Reference errors"
    )
    blank = dict.fromkeys(TOP_FIVE.columns)
    return [blank | only(row, *ITEM) | check for row, check in zip(rows, checks, strict=True)]


def find_fork(
    few_shot: FewShot, question: str, rationale: str, span: Span, right: Sequence[str]
) -> Fork | str:
    """Words that a right attribute shares are passed over: "a Norse god" is read at "Norse"."""
    model, text = few_shot.model, Text.of(few_shot, question, rationale)
    if not text.verbatim:
        return "the text holds one of the model's control tokens"
    inside = [word for word in words(rationale) if span[0] <= word.start < span[1]]
    word = next((word for word in inside if word.is_content and word.stem not in stems(*right)), inside[0])
    position, wrong = text.in_reply((word.start, word.end))[0], stems(rationale[slice(*span)])
    better = [each for phrase in right for each in new_words([phrase], wrong)[:1] or [phrase] if each.strip()]
    # In another case a word counts only as one whole token: " tokyo" would begin with " to".
    recased = {spelling for each in better for spelling in (each.lower(), each.capitalize())}
    spellings = {*better, *(s for s in recased if model.decode([first_token(model, s)]).strip() == s)}
    # The model's own token is always on top, so a right attribute that begins with it shows nothing.
    tokens = sorted({first_token(model, spelling) for spelling in spellings} - {text.tokens[position]})
    if right and not tokens:
        return _NO_BETTER
    return Fork(text.tokens[:position], text.tokens[position], tokens)


@torch.no_grad()
def _check(few_shot: FewShot, question: str, rationale: str, wrong: str, right: list[str]) -> dict[str, Any]:
    if not (span := first_mention(rationale, wrong)):
        return {"failure": "the wrong attribute is not found in the rationale"}
    model = few_shot.model
    fork = find_fork(few_shot, question, rationale, span, right) if right else _NO_BETTER
    if isinstance(fork, str):
        return {"failure": fork}
    logits = model.unembed(last_state(model, fork.before, few_shot.prefix)["resid_post"][-1])
    rank = int((logits > logits[fork.better].max()).sum()) + 1
    top = [model.decode([token], fork.before) for token in logits.topk(_TOP).indices.tolist()]
    return {"top_tokens": top, "rank": rank, "among": rank <= _TOP}
