"""The columns that a reader knows, and what a user's settings say of a file's own."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from functools import lru_cache

from recallscope.errors import RecallscopeError, suggest


class Columns:
    """Each column, with the other names that it goes by.

    `needed` says in words which a file must have, and `setting` names the setting that maps a file's columns.
    """

    def __init__(self, names: Mapping[str, Iterable[str]], needed: str = "", setting: str = "") -> None:
        self._names = {key(name): column for column, others in names.items() for name in (column, *others)}
        self._needed, self.setting = needed, setting
        self.mapping: Mapping[str, str | None] = {}
        self._dropped: set[str] = set()

    def mapped(self, mapping: Mapping[str, str | None], setting: str = "") -> "Columns":
        """With a file's own names for ours, which no other name then fills. `None` drops a column."""
        new = copy(self)
        new.mapping, new.setting = mapping, setting or self.setting
        for ours in mapping.values():
            if ours and not self.of(ours):
                raise RecallscopeError(
                    f"{new.setting}: recallscope has no column '{ours}'. Write each entry as 'yours: ours'. "
                    f"{suggest(ours, self._names.values())}".strip()
                )
        given = {key(theirs): self._names[key(ours)] for theirs, ours in mapping.items() if ours}
        new._dropped = {key(theirs) for theirs, ours in mapping.items() if not ours}
        kept = {name: ours for name, ours in self._names.items() if ours not in given.values()}
        new._names = {name: ours for name, ours in (kept | given).items() if name not in new._dropped}
        return new

    def of(self, header: object) -> str | None:
        return self._names.get(key(header)) if isinstance(header, str) else None

    def among(self, headers: Iterable[object]) -> int:
        return len({self.of(header) for header in headers} - {None})

    def drops(self, header: object) -> bool:
        return key(str(header)) in self._dropped

    def lacking(self, column: str, headers: Sequence[str]) -> str:
        """What to tell of a file with these headers that lacks a column."""
        hint = suggest(column, [each for each in headers if not self.of(each)], closeness=0.75)
        sentences = [
            f"there is no column '{column}'.",
            hint.replace("Did you mean", "Is it"),
            self._needed and f"Needed: {self._needed}.",
            f"Found: {', '.join(filter(None, headers[:40]))}.",
            self.setting and f"The setting {self.setting} maps yours to ours, as {{yours: {column}}}.",
        ]
        return " ".join(filter(None, sentences))


@lru_cache(maxsize=1000)
def key(header: str) -> str:
    """What all spellings of a header share."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold())
