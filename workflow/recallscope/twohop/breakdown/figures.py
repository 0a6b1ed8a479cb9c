"""Accuracy within groups of chains."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.groups import where
from recallscope.twohop.panels import (
    PROMPTINGS,
    as_share,
    by_model,
)


def breakdown(table: pd.DataFrame, by: Sequence[str]) -> Figure:
    accuracies = where(table, measure="accuracy")
    names = {"relation1": "first relation", "relation2": "second relation"}

    def panel(axes: Axes, rows: pd.DataFrame, column: str) -> str:
        own = where(rows, by=column)
        order = {
            group: group.lstrip("123 ")[:28] if column == "popularity" else group[:28] for group in own.group
        }
        style.bars(axes, own, "group", order, "prompting", PROMPTINGS, counts="once")
        as_share(axes, "two-hop accuracy")
        axes.tick_params("x", labelrotation=90)
        return f"by {names.get(column, column.replace('_', ' '))}"

    widest = accuracies[accuracies.by.isin(by)].groupby("by").group.nunique().max()
    return by_model(accuracies, by, panel, width=max(3.6, 0.27 * widest), height=4.4)
