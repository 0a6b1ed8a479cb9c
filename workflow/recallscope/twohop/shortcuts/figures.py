"""The recall classes and their nulls."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.dots import grouped_dots, whole_share_axis
from recallscope.report.drawing import note
from recallscope.report.groups import where
from recallscope.twohop.panels import NEURONS, PROMPTING_NAMES, PROMPTINGS, as_share, by_model

_CLASSES = {
    "TT": ("both hops recalled (TT)", NEURONS["both"][1]),
    "TF": ("hop 1 only (TF)", NEURONS["hop1"][1]),
    "FT": ("hop 2 only (FT)", NEURONS["hop2"][1]),
    "FF": ("neither (FF)", "#555555"),
}
_UNIT = "right answers"


def shortcuts(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        grouped_dots(axes, rows, "prompting", PROMPTING_NAMES, "recalled", _CLASSES, "rate")
        whole_share_axis(axes, f"share of the right answers, at τ = {rows.tau.iloc[0]:g}")
        return ""

    return by_model(table, [None], panel, unit=_UNIT)


def recall_nulls(table: pd.DataFrame, position: str) -> Figure:
    measures = {
        "question": ("in the question", NEURONS["own"][1]),
        "null": ("about another subject (null)", style.GREY),
        "beyond_null": ("in the question and in no null", style.SKY),
    }

    def panel(axes: Axes, rows: pd.DataFrame, hop: int) -> str:
        grouped_dots(axes, where(rows, hop=hop), "prompting", PROMPTING_NAMES, "measure", measures, like=rows)
        whole_share_axis(axes, "share that passes τ")
        note(axes, f"τ = {rows.tau.iloc[0]:g}.")
        return f"hop {hop}"

    return by_model(where(table, position=position, answers="right"), [1, 2], panel, sharey="row", unit=_UNIT)


def shortcut_sensitivity(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, position: str) -> str:
        style.curves(axes, where(rows, position=position), "tau", "prompting", PROMPTINGS, "rate", marker="o")
        as_share(axes, "shortcuts")
        axes.set_xlabel("threshold τ")
        return f"score: {position.replace('_', ' ')}"

    positions = list(table.position.unique())
    return by_model(where(table, recalled="shortcut"), positions, panel, width=3, height=1.9, unit=_UNIT)
