"""A table as it is printed, whether as CSV, Markdown, LaTeX or on the page."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from math import isfinite, nan
from typing import Any

import pandas as pd

from recallscope.tables.catalogue import final_table
from recallscope.tables.schema import Table

MISSING = "–"


@dataclass(frozen=True)
class Stat:
    """An estimate in one cell."""

    value: float = nan
    low: float = nan
    high: float = nan
    n: int = 0
    decimals: int = 1

    def __str__(self) -> str:
        return self._printed(self.value)

    @property
    def interval(self) -> str:
        return f"[{self._printed(self.low)}, {self._printed(self.high)}]" if isfinite(self.low) else ""

    @property
    def notes(self) -> list[str]:
        return list(filter(None, [self.interval, f"n = {self.n:,}"]))

    def _printed(self, value: float) -> str:
        return f"{value:z.{self.decimals}f}".replace("-", "−") if isfinite(value) else MISSING


@dataclass(frozen=True)
class Sheet:
    title: str
    note: str
    columns: Sequence[tuple[str, str]]
    """Each column's group, such as a model, and its name. The group may be empty."""
    rows: Sequence[Sequence[Any]]
    """A cell is text, a number, a flag, a list, None or a `Stat`."""

    @property
    def names(self) -> list[str]:
        return [f"{group}: {name}" if group else name for group, name in self.columns]

    @property
    def groups(self) -> list[tuple[str, int]]:
        """The upper header row, with the columns that each entry spans. Empty if nothing is grouped."""
        spans = [(group, len(list(run))) for group, run in groupby(group for group, _ in self.columns)]
        return spans if any(group for group, _ in spans) else []

    def holding(self, *kinds: type) -> list[bool]:
        """For each column, whether it has a cell of one of these types."""
        return [any(type(row[index]) in kinds for row in self.rows) for index in range(len(self.columns))]

    @property
    def numeric(self) -> list[bool]:
        return self.holding(int, float, Stat)


def long_sheet(name: str, frame: pd.DataFrame, table: Table | None = None) -> Sheet:
    """A final table as it is stored. Its declared types keep an integer whole beside a missing one."""
    table = table or final_table(name)
    rows = [list(row.values()) for row in table.arrow(frame).to_pylist()]
    return Sheet(name, table.meaning, [("", column) for column in table.columns], rows)


def printed(cell: Any, digits: int = 4) -> str:
    """A cell for reading: numbers keep that many significant digits, and a list is joined."""
    if isinstance(cell, Stat):
        return " ".join([str(cell), *cell.notes])
    if isinstance(cell, list):
        return ", ".join(map(printed, cell))
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, float):
        text = f"{cell:.0f}" if abs(cell) >= 10 ** (digits - 1) else f"{cell:z.{digits}g}"
        return f"−{text[1:]}" if text.startswith("-") else text
    return MISSING if cell is None else str(cell)
