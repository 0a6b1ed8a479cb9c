"""The recall classes and their nulls."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.groups import where
from recallscope.twohop.panels import (
    BY_PROMPTING,
    NEURONS,
    PROMPTINGS,
    as_share,
    by_model,
)

_CLASSES = {
    "TT": ("both hops recalled (TT)", NEURONS["both"][1]),
    "TF": ("hop 1 only (TF)", NEURONS["hop1"][1]),
    "FT": ("hop 2 only (FT)", NEURONS["hop2"][1]),
    "FF": ("neither (FF)", "#555555"),
}


def shortcuts(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        style.bars(axes, rows, "prompting", BY_PROMPTING, "recalled", _CLASSES, "rate")
        as_share(axes, "share of right answers")
        return f"τ = {rows.tau.iloc[0]:g}"

    return by_model(table, [None], panel, width=4.8)


def recall_nulls(table: pd.DataFrame, position: str) -> Figure:
    measures = {
        "question": ("in the question", NEURONS["own"][1]),
        "null": ("about another subject (null)", style.GREY),
        "beyond_null": ("in the question and in no null", style.SKY),
    }

    def panel(axes: Axes, rows: pd.DataFrame, hop: int) -> str:
        style.bars(axes, where(rows, hop=hop), "prompting", BY_PROMPTING, "measure", measures)
        as_share(axes, "share that passes τ")
        return f"hop {hop}"

    return by_model(where(table, position=position, answers="right"), [1, 2], panel, width=4)


def shortcut_sensitivity(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, position: str) -> str:
        style.curves(axes, where(rows, position=position), "tau", "prompting", PROMPTINGS, "rate", marker="o")
        as_share(axes, "shortcuts among right answers")
        axes.set_xlabel("τ")
        return f"score: {position.replace('_', ' ')}"

    return by_model(where(table, recalled="shortcut"), list(table.position.unique()), panel)
