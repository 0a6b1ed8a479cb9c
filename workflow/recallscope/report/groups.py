"""Splitting a table so that a group with no rows still gets its row."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import pandas as pd


def each_group(table: pd.DataFrame, **levels: Iterable[Any]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Every combination of the columns' levels, with its rows."""
    groups = dict(list(table.groupby(list(levels))))
    for key in product(*levels.values()):
        yield dict(zip(levels, key, strict=True)), groups.get(key, table.iloc[:0])


def where(table: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows that have these values."""
    for column, value in values.items():
        table = table[table[column] == value]
    return table
