"""The error that users see as one message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class RecallscopeError(Exception):
    """Something that the user can put right. The message names the cause."""


def suggest(word: str, choices: Iterable[str], closeness: float = 0.6) -> str:
    """A sentence that offers the valid choice nearest to a misspelt word. Empty if none is close."""
    spellings = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), spellings, n=1, cutoff=closeness)
    return f"Did you mean '{spellings[nearest[0]]}'?" if nearest else ""
