"""Finding a table's rows by their values. A group with no rows is empty, never absent."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recallscope.tables.schema import Rows


def each_group(table: pd.DataFrame, **levels: Iterable[Any]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Every combination of the columns' levels, with its rows."""
    places = _places(table, list(levels))
    for key in product(*levels.values()):
        yield dict(zip(levels, key, strict=True)), table.take(places.get(key, []))


def where(table: pd.DataFrame, **values: Any) -> pd.DataFrame:
    """The rows that have these values."""
    matches = [(table[name] == value).to_numpy(bool, na_value=False) for name, value in values.items()]
    return table[np.logical_and.reduce(matches)] if matches else table


def grouped(frame: pd.DataFrame, *keys: str) -> defaultdict[Any, Rows]:
    """The rows as plain records, with None for what is missing, under the values of the keys."""
    groups = defaultdict(list)
    for record in _records({name: _unpacked(frame[name]) for name in frame}):
        groups[tuple(record[key] for key in keys)].append(record)
    return groups


class Lookup:
    """`grouped` for a large table, and without the key columns.

    Records are made when they are asked for: those of a whole study would take gigabytes.
    """

    def __init__(self, table: pd.DataFrame, *keys: str) -> None:
        self._places = _places(table, list(keys))
        self._columns = {name: _unpacked(table[name]) for name in table if name not in keys}

    def __contains__(self, key: tuple[Any, ...]) -> bool:
        return key in self._places

    def __getitem__(self, key: tuple[Any, ...]) -> Rows:
        if (places := self._places.get(key)) is None:
            return []
        return _records({name: column[places] for name, column in self._columns.items()})


def _records(columns: Mapping[Any, NDArray[Any]]) -> Rows:
    values = (column.tolist() for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]


def _places(table: pd.DataFrame, keys: list[str]) -> dict[tuple[Any, ...], NDArray[np.intp]]:
    if table.empty:
        return {}
    return {key if len(keys) > 1 else (key,): rows for key, rows in table.groupby(keys).indices.items()}


def _unpacked(column: pd.Series) -> NDArray[Any]:
    if isinstance(column.dtype, pd.StringDtype):  # equal texts then share one object
        codes, texts = pd.factorize(column)
        return np.asarray(np.append(texts.to_numpy(object), np.array([None]))[codes])
    return np.asarray(column.astype(object).where(column.notna(), None) if column.hasnans else column)
