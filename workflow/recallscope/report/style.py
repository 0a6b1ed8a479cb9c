"""One look for every figure: a condition has the same colour and name wherever it appears."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.lettering import drawable as drawable
from recallscope.tables.files import atomic

# Okabe and Ito's palette, which stays distinct under the common forms of colour blindness.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GREY, BLACK = "#CC79A7", "#56B4E9", "#F0E442", "#999999", "#000000"
PALETTE = [BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, YELLOW, GREY, BLACK]
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"

Conditions = Mapping[Any, tuple[str, str]]
"""A column's values in order, each with its name in legends and its colour."""

sns.set_theme(style="whitegrid", context="paper", palette=PALETTE, font_scale=1.1)
# Names come from users and models: a dollar sign in one is not mathematics.
mpl.rcParams.update({"text.parse_math": False, "pdf.fonttype": 42, "axes.formatter.use_mathtext": False})


def panels(
    rows: int, columns: int, width: float = 3.6, height: float = 2.9, **options: Any
) -> tuple[Figure, Any]:
    """A figure, and its axes as a two-dimensional array."""
    rows, columns = max(rows, 1), max(columns, 1)
    figure = Figure(figsize=(width * columns + 1.2, height * rows + 0.3), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def say_empty(axes: Axes, reason: str = "no observations (n = 0)") -> None:
    axes.text(0.5, 0.5, reason, ha="center", va="center", transform=axes.transAxes, color="dimgrey")
    axes.grid(False)


def bars(
    axes: Axes,
    table: pd.DataFrame,
    x: str,
    order: Mapping[Any, str],
    hue: str,
    conditions: Conditions,
    value: str = "estimate",
    counts: bool | Literal["once"] = True,
) -> None:
    """Grouped bars with the table's own intervals, and n above each bar, or once above each group."""
    groups = [key for key in order if (table[x] == key).any()]
    present = [key for key in conditions if (table[hue] == key).any()]
    width = 0.8 / max(len(present), 1)
    for index, key in enumerate(present):
        rows = table[table[hue] == key].set_index(x).reindex(groups)
        places = np.arange(len(groups)) + (index - (len(present) - 1) / 2) * width
        name, colour = conditions[key]
        axes.bar(places, rows[value], width, label=name, color=colour)
        axes.vlines(places, rows["low"], rows["high"], color=BLACK, linewidth=0.8)
        for place, n in zip(places, rows["n"], strict=True):
            if pd.notna(n) and (counts is True or (counts and index == len(present) // 2)):
                axes.text(place, 1, f"{n:.0f}", transform=axes.get_xaxis_transform(), ha="center", **_COUNT)
    axes.set_xticks(range(len(groups)), [order[key] for key in groups])
    axes.set_xlim(-0.6, max(len(groups), 1) - 0.4)
    axes.xaxis.grid(False)
    if counts:
        axes.text(1, 1, " = n", transform=axes.transAxes, ha="left", **_COUNT)
    if not table[value].notna().any():
        say_empty(axes)


_COUNT: dict[str, Any] = {"va": "bottom", "fontsize": 6, "color": "dimgrey"}


def curves(
    axes: Axes,
    table: pd.DataFrame,
    x: str,
    hue: str,
    conditions: Conditions,
    value: str = "estimate",
    **line: Any,
) -> None:
    """A line for each condition, in a band of its interval."""
    for key, (name, colour) in conditions.items():
        rows = table[table[hue] == key].sort_values(x)
        if rows[value].notna().any():
            axes.plot(rows[x], rows[value], label=name, color=colour, **line)
            axes.fill_between(rows[x], rows["low"], rows["high"], color=colour, alpha=0.15, linewidth=0)
    if not table[value].notna().any():
        say_empty(axes)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def title(axes: Axes, text: str) -> None:
    axes.set_title(text, pad=12, fontsize=9.5)


def legend(figure: Figure) -> None:
    """One legend for all panels."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        entries.update(zip(names, handles, strict=True))
    if entries:
        place: Any = "outside right center"  # matplotlib's types lack the outside places
        figure.legend(entries.values(), entries.keys(), loc=place, frameon=False)


def save_figures(paths: Sequence[str], drawings: Mapping[str, Callable[[], Figure]]) -> None:
    """Writes each path, as PNG or PDF, with the drawing that its stem names."""
    for name in dict.fromkeys(Path(path).stem for path in paths):
        figure = drawings[name]()
        for path in (path for path in paths if Path(path).stem == name):
            with atomic(path) as scratch:
                figure.savefig(scratch, dpi=130, format=Path(path).suffix[1:])
