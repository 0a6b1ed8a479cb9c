"""Deciding whether a text names an entity."""

import re
from collections.abc import Iterable
from functools import lru_cache

from recallscope.methods.grading.names import indexed
from recallscope.methods.grading.rivals import Rivals
from recallscope.methods.grading.rule import gives_answer
from recallscope.methods.grading.terms import key_of, name_terms, without_article


@lru_cache(maxsize=100_000)
def normalise(text: str) -> str:
    """The terms of a text, parted by spaces, without case, accents, articles or punctuation."""
    return " ".join(without_article(key_of(text)))


def as_word(name: str) -> str:
    """A pattern for the name as it is spelt, but not inside a longer word."""
    return rf"(?<!\w){re.escape(name)}(?!\w)"


def mentions(text: str, names: Iterable[str]) -> bool:
    """Whether one of the names occurs, even inside a longer one. A very short name must keep its capitals."""
    return bool(mention_spans(text, names))


def mention_spans(text: str, names: Iterable[str]) -> list[tuple[int, int]]:
    """The character spans at which names occur: earliest first, and at one place the longest first."""
    said, spans = name_terms(text), set()
    for first, last in indexed(tuple(names)).find(text, said):
        possessive = last < len(said) and said[last].text[0] in "'’"
        spans.add((said[first].start, said[last if possessive else last - 1].end))
    return sorted(spans, key=lambda span: (span[0], -span[1]))


def is_right(answer: str, names: Iterable[str], bridge: Iterable[str] = ()) -> bool:
    """`recallscope.grade` with no rivals. The `bridge` may come first in an address: "Austin, Texas"."""
    return gives_answer(answer, list(names), Rivals(), list(bridge))
