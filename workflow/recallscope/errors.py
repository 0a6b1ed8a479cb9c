"""The error that users see as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class RecallscopeError(Exception):
    """Something that the user can put right. The message names the cause."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the valid choice nearest to a misspelt word."""
    nearest = get_close_matches(word, list(choices), n=1, cutoff=0)
    return f"Did you mean '{nearest[0]}'?" if nearest else ""
