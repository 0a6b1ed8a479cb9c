"""Declared tables: every column has an Arrow type and a meaning."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import pyarrow as pa

Row = dict[str, Any]
Rows = list[Row]


@dataclass(frozen=True)
class Column:
    type: pa.DataType
    meaning: str


def text(meaning: str) -> Column:
    return Column(pa.string(), meaning)


def integer(meaning: str) -> Column:
    return Column(pa.int64(), meaning)


def number(meaning: str) -> Column:
    return Column(pa.float64(), meaning)


def flag(meaning: str) -> Column:
    return Column(pa.bool_(), meaning)


def texts(meaning: str) -> Column:
    return Column(pa.list_(pa.string()), meaning)


def integers(meaning: str) -> Column:
    return Column(pa.list_(pa.int64()), meaning)


def numbers(meaning: str) -> Column:
    return Column(pa.list_(pa.float32()), meaning)


class Table:
    """One kind of Parquet file. `path` is under the results folder, and may hold Snakemake wildcards."""

    def __init__(self, path: str, meaning: str, /, **columns: Column) -> None:
        self.path = path
        self.meaning = meaning
        self.columns = columns
        self.schema = pa.schema([(name, column.type) for name, column in columns.items()])

    @property
    def name(self) -> str:
        """The last part of its path that does not vary."""
        return [part for part in self.path.removesuffix(".parquet").split("/") if "{" not in part][-1]

    def arrow(self, rows: pd.DataFrame | Iterable[Mapping[str, Any]]) -> pa.Table:
        """The rows in the declared types. A missing or undeclared column is a bug, and raises."""
        source: Any = rows if isinstance(rows, pd.DataFrame) else list(rows)
        if len(source) == 0:
            return self.schema.empty_table()
        for found in {frozenset(row) for row in (source if isinstance(source, list) else [source])}:
            if odd := found.symmetric_difference(self.columns):
                raise ValueError(f"{self.path}: missing or undeclared: {sorted(odd)}")
        if isinstance(source, list):
            source = {name: [row[name] for row in source] for name in self.columns}
        arrays = [pa.array(source[field.name], from_pandas=True) for field in self.schema]
        return pa.table(
            [
                pa.nulls(len(array), field.type) if array.null_count == len(array) else array.cast(field.type)
                for array, field in zip(arrays, self.schema, strict=True)
            ],
            schema=self.schema,
        )

    def frame(self, rows: pd.DataFrame | Iterable[Mapping[str, Any]] = ()) -> pd.DataFrame:
        """The rows as they would be read back from a file."""
        return self.arrow(rows).to_pandas()


def only(row: Mapping[Any, Any], *columns: str) -> Row:
    return {column: row[column] for column in columns}


MODEL = text("The model's label.")
INTERVAL = {
    "low": number("Lower end of the 95% interval."),
    "high": number("Upper end of the 95% interval."),
    "error": number("Bootstrap standard error."),
    "n": integer("Observations. With none, the estimate is missing."),
    "clusters": integer("Independent groups of observations: bridges, or items."),
}
