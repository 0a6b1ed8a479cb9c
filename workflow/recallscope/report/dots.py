"""Estimates as dots with their intervals, one labelled row each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from recallscope.report.style import Conditions, say_empty


def dots(
    axes: Axes,
    table: pd.DataFrame,
    y: str,
    order: Mapping[Any, str],
    hue: str,
    conditions: Conditions,
    value: str,
) -> None:
    """A row for each of `order`, from the top, with a dot for each condition. Values are shares of 1."""
    present = [key for key in conditions if (table[hue] == key).any()]
    for index, key in enumerate(present):
        rows = table[table[hue] == key].set_index(y).reindex(list(order))
        places = np.arange(len(order)) + (index - (len(present) - 1) / 2) * min(0.25, 0.7 / len(present))
        name, colour = conditions[key]
        axes.hlines(places, rows["low"], rows["high"], color=colour, linewidth=1.3)
        axes.plot(rows[value], places, "o", color=colour, markersize=4.5, label=name, clip_on=False)
    axes.set_yticks(range(len(order)), list(order.values()))
    axes.set_ylim(max(len(order), 1) - 0.5, -0.5)
    axes.yaxis.grid(False)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if table[value].notna().any():
        axes.axvline(0, color="dimgrey", linewidth=0.8, zorder=1)
    else:
        say_empty(axes)
