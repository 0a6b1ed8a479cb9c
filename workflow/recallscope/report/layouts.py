"""What the papers' wide tables are made with."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import pandas as pd

from recallscope.report.groups import where
from recallscope.report.sheets import Sheet, Stat

INTERVAL_NOTE = "Brackets hold 95% intervals."


def stat_at(table: pd.DataFrame, column: str, scale: float = 100, **values: Any) -> Stat:
    rows = where(table, **values)
    if len(rows) > 1:
        raise ValueError(f"{len(rows)} rows have {values}, and one cell cannot show them")
    if rows.empty:
        return Stat()
    row = rows.iloc[0]
    return Stat(scale * row[column], scale * row["low"], scale * row["high"], int(row["n"]))


def model_columns(table: pd.DataFrame, *names: str) -> tuple[list[str], list[tuple[str, str]]]:
    models = list(table.model.unique())
    return models, [(model, name) for model in models for name in names]


class Layout(NamedTuple):
    arrange: Callable[..., Sheet]
    sources: tuple[str, ...]


def possible_layouts(layouts: Mapping[str, Layout], tables: Collection[str]) -> dict[str, Layout]:
    return {name: layout for name, layout in layouts.items() if set(layout.sources) <= set(tables)}


def wide_sheets(layouts: Mapping[str, Layout], tables: Mapping[str, pd.DataFrame]) -> dict[str, Sheet]:
    """Those of the layouts that these final tables allow."""
    return {
        name: layout.arrange(*(tables[source] for source in layout.sources))
        for name, layout in possible_layouts(layouts, tables).items()
    }
