"""Deciding whether a text names an entity."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_ARTICLES = {"a", "an", "the"}
_SHORT = 3  # letters; "US" or "CA" inside a sentence is more often something else
_SEPARATOR = re.compile(r"[,;/&\n]|\b(?:and|or|nor)\b", re.IGNORECASE)
_NEGATION = {"not", "isnt", "wasnt", "never", "neither"}


@lru_cache(maxsize=100_000)
def normalise(text: str) -> str:
    """The words of a text, without case, accents, articles or punctuation."""
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c)
    )
    letters = re.sub(r"(?<=\w)['’]s\b", " s", letters)
    letters = re.sub(r"(?<=\b\w)\.(?=\w\b)|['’]", "", letters)  # U.S.A., O'Neill
    words = re.findall(r"[^\W_]+(?:\+\+|#)?", letters)
    return " ".join([word for word in words if word not in _ARTICLES] or words)


def mentions(text: str, names: Iterable[str]) -> bool:
    """Whether one of the names occurs on word boundaries. A very short name must be the whole text."""
    said = normalise(text)
    return any(
        name == said or (len(name) > _SHORT and f" {name} " in f" {said} ")
        for name in map(normalise, names)
        if name
    )


def mention_spans(text: str, names: Iterable[str]) -> list[tuple[int, int]]:
    """The character spans at which names occur: earliest first, and at one place the longest first."""
    words = [
        (word, *found.span())
        for found in re.finditer(r"[^\W_]+(?:[.'’][^\W_]+)*(?:\+\+|#)?", text)
        for word in normalise(found[0]).split()
        if word not in _ARTICLES
    ]
    spans = set()
    for name in names:
        wanted = normalise(name).split()
        for first in range(len(words) - len(wanted) + 1) if wanted else ():
            run = words[first : first + len(wanted)]
            start, end = run[0][1], run[-1][2]
            # A very short name must be the whole text or be spelt exactly: "US", but not "us".
            certain = len(normalise(name)) > _SHORT or len(words) == len(wanted) or text[start:end] == name
            if certain and [word for word, _, _ in run] == wanted:
                spans.add((start, end))
    return sorted(spans, key=lambda span: (span[0], -span[1]))


def is_right(answer: str, names: Iterable[str], bridge: Iterable[str] = ()) -> bool:
    """Whether an extracted final answer gives one of the names, and no rival candidate beside it.

    "Paris, France" is right for Paris, since one comma usually qualifies; "Lyon, Paris" and
    "Paris or Lyon" are not. It is right for France only if Paris is the `bridge`, and so no rival.
    A list whose members are all right is right.
    """
    names = list(names)
    known = {normalise(name) for name in names} - {""}
    if normalise(answer) in known:
        return True
    if not mentions(answer, names) and "," not in answer and " and " not in answer:
        return False
    for name in sorted(names, key=len, reverse=True):
        if _SEPARATOR.search(name) and normalise(name):  # "Trinidad and Tobago" is not a list
            answer = re.sub(re.escape(name), _SEPARATOR.sub(" ", name), answer, flags=re.IGNORECASE)
            names.append(_SEPARATOR.sub(" ", name))
    parts = [part for part in _SEPARATOR.split(answer) if normalise(part)]
    right = [mentions(part, names) and not _is_denied(part, known) for part in parts]
    qualified = len(parts) == 2 and _SEPARATOR.findall(answer.strip(" ,")) == [","]
    if qualified:
        return right[0] or (right[1] and mentions(parts[0], bridge))
    return bool(right) and all(right)


def _is_denied(part: str, known: set[str]) -> bool:
    in_names = {word for name in known for word in name.split()}
    return bool(set(normalise(part).split()) & (_NEGATION - in_names))
