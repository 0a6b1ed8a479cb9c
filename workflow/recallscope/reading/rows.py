"""A row of a user's table. It knows where it stands, so that any message can say so."""

import ast
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from recallscope.errors import RecallscopeError
from recallscope.reading.columns import Columns

_INVISIBLE = re.compile("[\u200b\u2060\ufeff\u00ad]")
_PYTHON_TUPLE = re.compile(r"""\(\)|\(+['"].*['"][,) ]*\)|\{['"][^:]*['"]\}""", re.DOTALL)
WRITTEN_LIST = re.compile(r"""[\[({]+['"].*['"],?[\])},]+""")
_BROKEN = re.compile(r"[\ud800-\udfff\x00-\x08\x0e-\x1b]")


@dataclass(frozen=True)
class Unusable:
    """A cell whose text is lost. It is an error only if its column is read."""

    why: str


@dataclass(frozen=True)
class FileRow:
    place: str
    cells: Mapping[str, Any]
    """By known column."""
    unknown: tuple[str, ...] = ()
    """The headers of its other cells."""
    _: KW_ONLY
    number: int = 0
    """The row or record that `place` names."""
    given: Sequence[tuple[Any, Any]] = ()
    """Every cell with its header, in the file's order."""
    columns: Columns = field(default_factory=lambda: Columns({}), compare=False)
    split_at_space: bool = False
    """Whether a comma and a space part two of its cells, and none of the header's."""

    @classmethod
    def of(cls, place: str, cells: Iterable[tuple[Any, Any]], columns: Columns, **more: Any) -> "FileRow":
        known: dict[str, Any] = {}
        unknown, given = [], tuple(cells)
        for header, value in given:
            if (column := columns.of(header)) is None:
                if not columns.drops(header):
                    unknown.append(str(header))
            elif is_empty(known.get(column)):
                known[column] = value
            elif not is_empty(value) and value != known[column]:
                known[column] = Unusable(f"is given a second time, as '{header}'. Rename or remove one")
        return cls(place, known, tuple(unknown), given=given, columns=columns, **more)

    @property
    def headers(self) -> list[str]:
        return [str(header or "") for header, _ in self.given]

    @property
    def unused(self) -> dict[str, Any]:
        """The unknown columns' cells that are not empty."""
        return {
            str(name): cell for name, cell in self.given if str(name) in self.unknown and not is_empty(cell)
        }

    def error(self, column: str, problem: str) -> RecallscopeError:
        return RecallscopeError(f"{self.place}, column '{column}': {problem}.")

    def has(self, column: str) -> bool:
        return not is_empty(self.cells.get(column))

    def text(self, column: str) -> str | None:
        return self.as_text(column, self.cells.get(column))

    def required(self, column: str) -> str:
        if column not in self.cells:
            raise RecallscopeError(f"{self.place}: {self.columns.lacking(column, self.headers)}")
        if (text := self.text(column)) is None:
            raise self.error(column, "is empty")
        return text

    def texts(self, column: str, semicolons: bool = True) -> tuple[str, ...]:
        """A list: a real one, one written out in brackets, or one parted by `|`, line ends or `;`."""
        entries = _flattened(self.parts(column, semicolons))
        return tuple(filter(None, (self.as_text(column, each) for each in entries)))

    def questions(self, column: str) -> tuple[str, ...]:
        """A list in which `;` parts two only after the end of a sentence."""
        texts = self.texts(column, semicolons=False)
        found = [part for text in texts for part in re.split(r"(?<=[?？.!]) ?; ?", text) if part]
        return tuple(self.as_question(column, text) for text in found)

    def as_question(self, column: str, text: str) -> str:
        """One word or number is an id or a category, which stands in the wrong column."""
        if re.fullmatch(r"[A-Za-z0-9]+([-_.:/]+[A-Za-z0-9]+)*", text):
            hint = f". See the setting {self.columns.setting}" if self.columns.setting else ""
            raise self.error(column, f"'{text}' is no question{hint}")
        if WRITTEN_LIST.fullmatch(text):
            raise self.error(column, f"{text[:60]} is a list, and should be one question")
        return text

    def parts(self, column: str, semicolons: bool = True) -> list[Any]:
        value = self.cells.get(column)
        if isinstance(value, list | tuple):
            return list(value)
        if not isinstance(value, str):
            return [] if is_empty(value) else [value]
        text = value.strip()
        if (text.startswith("[") and text.endswith("]")) or _PYTHON_TUPLE.fullmatch(text):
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
                found = ast.literal_eval(text)
                if isinstance(found, str):
                    return [found]
                return sorted(found) if isinstance(found, set) else list(found)
        raise self.error(column, f"{text[:60]} is not a well-formed list. Part its entries with |")


def tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def is_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or value == [] or (isinstance(value, float) and math.isnan(value))


def _flattened(entries: Iterable[Any]) -> Iterator[Any]:
    for entry in entries:
        yield from _flattened(entry) if isinstance(entry, list | tuple) else [entry]
