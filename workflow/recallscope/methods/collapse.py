"""Telling a reply that has fallen apart from one that is merely wrong."""

import re

_LOOP = re.compile(r"(.{1,80}?)\1{3,}")
_SHORTEST_LOOP = 8  # characters; "1000000" is a number


def is_loop(text: str) -> bool:
    """Whether at least half of a text is one piece, four times or more in a row."""
    squeezed = re.sub(r"(?m)^\s*\d+\.\s|\s", "", text)  # numbered steps count on while they repeat
    longest = max((len(loop[0]) for loop in _LOOP.finditer(squeezed)), default=0)
    return longest >= max(_SHORTEST_LOOP, len(squeezed) / 2)


def has_collapsed(answer: str, reasoning: str = "") -> bool:
    """An empty answer, or one symbol such as "?" or "€", is still an answer."""
    marks = "".join(answer.split())
    return is_loop(answer) or is_loop(reasoning) or (len(marks) > 1 and not any(map(str.isalnum, marks)))
