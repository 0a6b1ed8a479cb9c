"""One look for every figure: a condition has the same colour and name wherever it appears."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from recallscope.report.drawing import PAGE_WIDTH, SMALLEST_TYPE, ReportFigure, count, note
from recallscope.report.drawing import save_figures as save_figures
from recallscope.report.fonts import FONT, wrapped
from recallscope.report.fonts import drawable as drawable
from recallscope.report.paging import HEADING, PAGE_HEIGHT

# Okabe and Ito's palette, which stays distinct under the common forms of colour blindness.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, GREY, BLACK = "#CC79A7", "#56B4E9", "#F0E442", "#999999", "#000000"
PALETTE = [BLUE, ORANGE, GREEN, VERMILION, PURPLE, SKY, YELLOW, GREY, BLACK]
SEQUENTIAL, DIVERGING = "viridis", "RdBu_r"

Conditions = Mapping[Any, tuple[str, str]]
"""A column's values in order, each with its name in legends and its colour."""

mpl.rcParams.update(
    {
        "font.family": FONT,
        "font.size": 8,
        "axes.titlesize": 8,
        "xtick.labelsize": 7.5,
        "ytick.labelsize": 7.5,
        "legend.fontsize": 7.5,
        "axes.prop_cycle": cycler(color=PALETTE),
        "axes.edgecolor": "#888888",
        "axes.linewidth": 0.6,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#E6E6E6",
        "grid.linewidth": 0.6,
        "xtick.bottom": False,
        "ytick.left": False,
        "xtick.major.pad": 0.5,
        "ytick.major.pad": 0.5,
        "lines.linewidth": 1.3,
        "lines.markersize": 4,
        # Names come from users and models: a dollar sign in one is not mathematics.
        "text.parse_math": False,
        "axes.formatter.use_mathtext": False,
    }
)
NOTHING = "no observations (n = 0)"
SMALL: dict[str, Any] = {"fontsize": SMALLEST_TYPE, "color": "#555555"}
LETTER = 0.062  # inches for a letter of a label, on average
_NARROWEST = 1.2  # inches for a panel
_FRAME = 0.75  # inches for a row of panels' heading, titles and x axis
_LEGEND = 0.4  # inches for one of two lines
_TIGHTEST = 0.85  # of the height that rows ask for


def panels(
    rows: int, columns: int, width: float = 3.6, height: float = 2.4, unit: str = "", **options: Any
) -> tuple[ReportFigure, Any]:
    """A figure no wider than a page, and its axes as a two-dimensional array. `unit` is what its n counts."""
    rows, columns = max(rows, 1), max(columns, 1)
    most = max(PAGE_WIDTH, _NARROWEST * columns)
    figure = ReportFigure(height * rows + 0.2, min(width * columns + 1.2, most), unit)
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def fit_height(figure: ReportFigure, frame: float = _FRAME, least: float = 0) -> None:
    """Makes each row of panels as tall as its labelled rows need, or `least` inches.

    `frame` is the inches that its titles and x axis take. Rows move closer if the figure then fits a page.
    """
    if figure.heights:
        grid: Any = figure.axes[0].get_gridspec()
        heights = [max(0.5, least - frame)] * grid.nrows
        for axes, inches in figure.heights.items():
            place: Any = axes.get_subplotspec()
            heights[place.rowspan.start] = max(heights[place.rowspan.start], inches)
        grid.set_height_ratios(heights)
        frames = frame * len(heights)
        room = PAGE_HEIGHT - _LEGEND - frames
        figure.set_figheight(frames + (room if _TIGHTEST <= room / sum(heights) < 1 else sum(heights)))


def say_empty(axes: Axes, reason: str = NOTHING) -> None:
    words = reason.replace(" (n", "\n(n")
    axes.text(0.5, 0.5, words, SMALL, ha="center", va="center", transform=axes.transAxes, in_layout=False)
    axes.grid(False)
    if isinstance(axes.figure, ReportFigure):
        axes.figure.empty[axes] = reason


def percent(share: float, _: Any = None) -> str:
    """A tick's label, with as many decimals as it has."""
    return f"{round(100 * share, 6):zg}%".replace("-", "−")


def bare_percent(share: float, _: Any = None) -> str:
    """For a narrow axis, whose label has the unit."""
    return percent(share).removesuffix("%")


def zero_line(axes: Axes) -> None:
    axes.axvline(0, color="dimgrey", linewidth=0.7, zorder=1)


def probability_axis(axes: Axes) -> None:
    """From zero, with all of its labels in one notation. Call it after drawing."""
    top = axes.set_ylim(0, min(1.02, axes.get_ylim()[1]))[1]

    def label(value: float, _: Any) -> str:
        if top > 1e-3 or not value:
            return f"{value:.3g}"
        digits, exponent = f"{value:.2e}".split("e")
        return f"{float(digits):g}e{int(exponent)}"

    axes.yaxis.set_major_formatter(label)


def whole_ticks(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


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
        count(axes, rows["n"])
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


_COUNT: dict[str, Any] = SMALL | {"va": "bottom"}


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
            count(axes, rows.get("n", ()))
            axes.plot(rows[x], rows[value], label=name, color=colour, **line)
            axes.fill_between(rows[x], rows["low"], rows["high"], color=colour, alpha=0.15, linewidth=0)
            if rows["low"].isna().all():
                note(axes, "A line with no band has no interval.")
    if not table[value].notna().any():
        say_empty(axes)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def title(axes: Axes, text: str) -> None:
    """Wrapped to the panel's share of the figure, and clear of the counts over any bars."""
    grid: Any = axes.get_gridspec()
    width = int((axes.figure.bbox.width / axes.figure.dpi - 0.8) / (grid.ncols if grid else 1) / LETTER)
    lines = "\n".join(wrapped(line, max(width, 16), 3) for line in text.split("\n"))
    axes.set_title(lines, pad=11 if axes.containers and axes.texts else 4, y=1)


def heading(row: Sequence[Axes], text: str) -> None:
    """Names a row of panels from the figure's left edge, above their titles. Call it after `title`."""
    first, lines = row[0], max(len(axes.get_title().splitlines()) for axes in row)
    own = first.get_title().splitlines()
    first.title.set_text("\n".join([*" " * (1 + lines - len(own)), *own]))  # which keeps a line free
    first.title.set_linespacing(1.3)
    width = int(first.figure.bbox.width / first.figure.dpi / LETTER * 0.75)
    place: Any = ("figure fraction", first.title)
    words = wrapped(text, width, 1)
    first.annotate(
        words, (0.007, 1), xycoords=place, va="top", size=9, weight="bold", in_layout=False, gid=HEADING
    )


def legend(figure: Figure) -> None:
    """One legend for all panels, below them."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, names = axes.get_legend_handles_labels()
        entries.update(zip((wrapped(name, 60, 1) for name in names), handles, strict=True))
    if entries:
        columns = max(1, int(figure.get_figwidth() / (LETTER * max(map(len, entries)) + 0.45)))
        lines = -(-len(entries) // columns)
        place: Any = "outside lower center"  # matplotlib's types lack the outside places
        spacing: dict[str, Any] = {"columnspacing": 1.2, "handletextpad": 0.4, "borderpad": 0}
        columns = -(-len(entries) // lines)
        figure.legend(entries.values(), entries.keys(), loc=place, frameon=False, ncols=columns, **spacing)
        figure.set_figheight(figure.get_figheight() + 0.16 * lines + 0.06)
