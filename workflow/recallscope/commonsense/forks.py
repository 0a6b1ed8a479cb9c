"""Where a rationale's attribute begins, and which tokens should have stood there."""

from collections.abc import Sequence
from typing import NamedTuple

from recallscope.commonsense.passages import Text, first_token
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.words import Span, new_words, stems, words

NO_BETTER = "no right attribute begins with another token than the wrong one"


class Fork(NamedTuple):
    """The place where a rationale's attribute begins."""

    before: list[int]
    said: int
    better: list[int]
    """The first tokens of the attributes that should have stood there."""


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
        return NO_BETTER
    return Fork(text.tokens[:position], text.tokens[position], tokens)
