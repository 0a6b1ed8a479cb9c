"""The data set: chains by relation pair, and what each step removed."""

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from recallscope.report import style

_MOST_RELATIONS = 40


def draw_dataset(pairs: pd.DataFrame, attrition: pd.DataFrame) -> Figure:
    pairs = pairs[pairs["chains"] > 0]
    grid = pairs.pivot_table("chains", "relation1", "relation2", aggfunc="sum")
    rows, columns = (grid.sum(axis=axis).nlargest(_MOST_RELATIONS).index for axis in (1, 0))
    width, height = max(4.2, 2.6 + 0.24 * len(columns)), max(3.6, 2.0 + 0.21 * len(rows))
    figure, axes = style.panels(1, 2, (width + 3.6) / 2, height, width_ratios=[width - 1.6, 2.6])
    _draw_pairs(axes[0, 0], grid.loc[rows, columns])
    _draw_steps(axes[0, 1], attrition)
    cut = (
        "" if grid.shape == (len(rows), len(columns)) else f" (the {_MOST_RELATIONS} largest relations shown)"
    )
    style.title(axes[0, 0], f"{pairs['chains'].sum():,} chains over {len(pairs):,} relation pairs{cut}")
    return figure


def _draw_pairs(axes: Axes, grid: pd.DataFrame) -> None:
    if grid.empty:
        style.say_empty(axes)
        return
    sns.heatmap(
        grid,
        ax=axes,
        vmin=0,
        cmap=style.SEQUENTIAL,
        annot=True,
        fmt=".0f",
        annot_kws={"fontsize": 6.5},
        linewidths=0.5,
        xticklabels=[style.shortened(label, 28) for label in grid.columns],
        yticklabels=[style.shortened(label, 28) for label in grid.index],
        cbar_kws={"label": "chains", "ticks": MaxNLocator(5, integer=True), "shrink": 0.7},
    )
    for label in axes.get_xticklabels():
        label.set(rotation=45, ha="right", rotation_mode="anchor")
    axes.tick_params(labelsize=8)
    axes.tick_params(axis="y", rotation=0)
    axes.set(xlabel="second relation", ylabel="first relation")
    axes.grid(False)


def _draw_steps(axes: Axes, attrition: pd.DataFrame) -> None:
    style.title(axes, "Chains left after each step")
    if attrition.empty:
        style.say_empty(axes)
        return
    places = range(len(attrition))
    axes.barh(places, attrition["left"], 0.5, color=style.BLUE, label="left")
    axes.barh(places, attrition["removed"], 0.5, left=attrition["left"], color=style.GREY, label="removed")
    for place, row in zip(places, attrition.itertuples(), strict=True):
        removed = f" (−{row.removed:,})" if row.removed else ""
        axes.text(0, place - 0.27, f" {row.left:,}{removed}", va="bottom", fontsize=7)
    axes.set_yticks(places, attrition["step"], fontsize=8)
    axes.set(xlabel="chains", ylim=(len(attrition) - 0.5, -0.9))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.yaxis.grid(False)
    axes.legend(loc="lower right", fontsize=7)
