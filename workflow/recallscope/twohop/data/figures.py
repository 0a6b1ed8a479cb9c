"""The data set: chains by relation pair, and what each step removed."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.dots import label_rows
from recallscope.report.drawing import count, note
from recallscope.report.fonts import wrapped
from recallscope.report.maps import number_map

_MOST_FIRST, _MOST_SECOND = 20, 14


def draw_dataset(pairs: pd.DataFrame, attrition: pd.DataFrame) -> Figure:
    pairs = pairs[pairs["chains"] > 0]
    figure, ((top,), (bottom,)) = style.panels(2, 1, width=5.3, unit="chains")
    _draw_pairs(top, pairs.pivot_table("chains", "relation1", "relation2", aggfunc="sum"))
    style.title(top, f"{pairs['chains'].sum():,} chains over {len(pairs):,} relation pairs")
    count(top, [pairs["chains"].sum()])
    _draw_steps(bottom, attrition)
    style.fit_height(figure, frame=1)
    return figure


def _draw_pairs(axes: Axes, grid: pd.DataFrame) -> None:
    if grid.empty:
        style.say_empty(axes)
        return
    rows, columns = grid.sum(axis=1).nlargest(_MOST_FIRST).index, grid.sum().nlargest(_MOST_SECOND).index
    if grid.shape != (len(rows), len(columns)):
        note(
            axes,
            f"Only the {len(rows)} first and {len(columns)} second relations with most chains are drawn.",
        )
    number_map(axes, grid.loc[rows, columns], "{:.0f}")
    axes.set(xlabel="second relation", ylabel="first relation")


def _draw_steps(axes: Axes, attrition: pd.DataFrame) -> None:
    style.title(axes, "Chains left after each step")
    if attrition.empty:
        style.say_empty(axes)
        return
    bars = axes.barh(range(len(attrition)), attrition["left"], 0.6, color=style.BLUE)
    words = [f"{row.left:,}" + f" (−{row.removed:,})" * (row.removed > 0) for row in attrition.itertuples()]
    axes.bar_label(bars, words, padding=3, **style.SMALL)
    label_rows(axes, [wrapped(step, 30, 1) for step in attrition["step"]])
    axes.set(xlabel="chains", xlim=(0, 1.3 * max(attrition["left"].max(), 1)))
    style.whole_ticks(axes.xaxis)
    axes.xaxis.set_major_formatter("{x:,.0f}")
