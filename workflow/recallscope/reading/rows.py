"""A row of a user's table. It knows where it stands, so that any message can say so."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from recallscope.errors import RecallscopeError, suggest

_INVISIBLE = re.compile("[\u200b\u2060\ufeff\u00ad]")
_BROKEN = re.compile(r"[\ud800-\udfff\x00-\x08\x0e-\x1b]")


@dataclass(frozen=True)
class Unusable:
    """A cell whose text is lost. It is an error only if its column is read."""

    why: str


class Columns:
    """The columns that a reader knows, each with the other names that it goes by."""

    def __init__(self, names: Mapping[str, Iterable[str]]) -> None:
        self._names = {_key(name): column for column, others in names.items() for name in (column, *others)}

    def of(self, header: object) -> str | None:
        return self._names.get(_key(header)) if isinstance(header, str) else None

    def among(self, headers: Iterable[object]) -> int:
        return len({self.of(header) for header in headers} - {None})


@dataclass(frozen=True)
class FileRow:
    place: str
    cells: Mapping[str, Any]
    """By known column."""
    unknown: tuple[str, ...] = ()
    """The headers of its other cells."""

    @classmethod
    def of(cls, place: str, cells: Iterable[tuple[Any, Any]], columns: Columns) -> "FileRow":
        known: dict[str, Any] = {}
        unknown = []
        for header, value in cells:
            if (column := columns.of(header)) is None:
                unknown.append(str(header))
            elif is_empty(known.get(column)):
                known[column] = value
            elif not is_empty(value) and value != known[column]:
                known[column] = Unusable(f"is given a second time, as '{header}'. Rename or remove one")
        return cls(place, known, tuple(unknown))

    def error(self, column: str, problem: str) -> RecallscopeError:
        return RecallscopeError(f"{self.place}, column '{column}': {problem}.")

    def has(self, column: str) -> bool:
        return not is_empty(self.cells.get(column))

    def text(self, column: str) -> str | None:
        return self.as_text(column, self.cells.get(column))

    def required(self, column: str) -> str:
        if column not in self.cells:
            nearest = suggest(column, self.unknown).replace("Did you mean", "Is it")
            raise RecallscopeError(f"{self.place}: there is no column '{column}'. {nearest}".strip())
        if (text := self.text(column)) is None:
            raise self.error(column, "is empty")
        return text

    def texts(self, column: str, semicolons: bool = True) -> tuple[str, ...]:
        """A list: a real one, one written out in brackets, or one parted by `|`, line ends or `;`."""
        return tuple(filter(None, (self.as_text(column, each) for each in self.parts(column, semicolons))))

    def parts(self, column: str, semicolons: bool = True) -> list[Any]:
        value = self.cells.get(column)
        if not isinstance(value, str):
            return list(value) if isinstance(value, list | tuple) else [] if is_empty(value) else [value]
        text = value.strip()
        if text.startswith("[") and text.endswith("]"):
            return self._written_out(column, text)
        parts = re.split(r"\||\r\n?|\n", text) if text else []
        return text.split(";") if semicolons and len(parts) == 1 else parts

    def as_text(self, column: str, value: Any) -> str | None:
        if is_empty(value):
            return None
        if isinstance(value, Unusable):
            raise self.error(column, value.why)
        if isinstance(value, float) and value.is_integer():
            value = int(value)
        if not isinstance(value, str | int | float):
            raise self.error(column, f"should be one piece of text, not {str(value)[:60]}")
        if _BROKEN.search(str(value)):
            raise self.error(column, "holds a character that is not text")
        return tidied(str(value)) or None

    def _written_out(self, column: str, text: str) -> list[Any]:
        with suppress(ValueError, RecursionError):
            return list(json.loads(text, parse_int=str, parse_float=str))
        # NumPy prints lists without commas, and Python would join such strings into one.
        if not re.search(r"""['"]\s+['"]""", text):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return list(ast.literal_eval(text))
        raise self.error(column, f"{text[:60]} is not a well-formed list. Part its entries with |")


def tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or value == [] or (isinstance(value, float) and math.isnan(value))


@lru_cache(maxsize=1000)
def _key(header: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", header).casefold())
