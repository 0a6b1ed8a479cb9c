"""Estimates as dots with their intervals, one labelled row each."""

from collections.abc import Collection, Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy
from numpy.typing import NDArray

from recallscope.report.drawing import ReportFigure, count, note, span
from recallscope.report.fonts import wrapped
from recallscope.report.style import SMALL, Conditions, percent, say_empty, zero_line

ROW = 0.15  # inches
MARKERS = "osD^v<>PX"  # so that conditions stay apart in grey print
_LABEL = 38  # letters
_DOT: dict[str, Any] = {"clip_on": False, "in_layout": False}


def dots(
    axes: Axes,
    table: pd.DataFrame,
    y: str,
    order: Mapping[Any, str],
    hue: str,
    conditions: Conditions,
    value: str = "estimate",
    *,
    shares: bool = True,
    counts: bool = False,
    headings: Collection[Any] = (),
    tight: bool = False,
) -> None:
    """A row for each of `order`, from the top, with a dot for each condition. `counts` adds its n.

    The keys of `order` that are in `headings` only name the rows below them. `tight` makes the
    dots small, so that two fit into the height of a label.
    """
    present = {key: marker for key, marker in zip(conditions, cycle(MARKERS)) if (table[hue] == key).any()}
    step, size = min(0.4 if tight else 0.33, 0.8 / max(len(present), 1)), 2.6 if tight else 4
    for index, (key, marker) in enumerate(present.items()):
        rows = table[table[hue] == key].set_index(y).reindex(list(order))
        places = np.arange(len(order)) + (index - (len(present) - 1) / 2) * step
        name, colour = conditions[key]
        axes.hlines(places, rows["low"], rows["high"], color=colour, linewidth=size / 3)
        axes.plot(rows[value], places, marker, color=colour, markersize=size, label=name, **_DOT)
        if (hollow := _hollow(axes, rows[value], rows["low"])).any():
            axes.plot(rows[value][hollow], places[hollow], marker, color=colour, mfc="w", ms=size, **_DOT)
        count(axes, rows.get("n", ()))
    _finish(axes, table[value].notna().any(), shares)
    labels = [wrapped(label, _LABEL) for label in order.values()]
    tallest = max([0.65 * len(present), *(label.count("\n") + 1 for label in labels), 1.1])
    bold = [place for place, key in enumerate(order) if key in headings]
    label_rows(axes, labels, bold, ROW * (1 if tight else tallest))
    for place in set(range(1, len(order), 2)) - set(bold) if len(present) > 1 else ():
        axes.axhspan(place - 0.5, place + 0.5, color="black", alpha=0.04, linewidth=0, in_layout=False)
    if counts:
        sizes = table[table[hue].isin(list(present))].groupby(y)["n"]
        own = {key: span(n, "–") for key, n in sizes}
        write_counts(axes, {at: own.get(key, "0") for at, key in enumerate(order) if at not in bold})


def grouped_dots(
    axes: Axes,
    table: pd.DataFrame,
    group: str,
    headings: Mapping[Any, str],
    y: str,
    conditions: Conditions,
    value: str = "estimate",
    *,
    shares: bool = True,
    unit: str = "",
    like: pd.DataFrame | None = None,
) -> dict[int, Any]:
    """Under a heading for each group, a labelled row for each condition that it has, with the n at its right.

    Returns the table's rows by their places on the y axis. A heading that is empty takes no place.
    Panels that share their labels must have the same rows: `like` is the table that holds all of theirs.
    """
    if like is not None:
        table = like[[group, y]].drop_duplicates().merge(table, "left")
    found = {(row[group], row[y]): row for row in table.to_dict("records")}
    labels: list[str] = []
    rows, bold = {}, []
    for outer, heading in headings.items():
        keys = [key for key in conditions if (outer, key) in found]
        if keys and heading:
            bold.append(len(labels))
            labels.append(wrapped(heading, _LABEL, 1))
        for key in keys:
            rows[len(labels)] = found[outer, key]
            labels.append(wrapped(conditions[key][0], _LABEL, 1))
    drawn = pd.DataFrame(rows.values(), columns=table.columns)
    colours = [conditions[key][1] for key in drawn[y]]
    estimates, low, high = (drawn[column].astype(float) for column in (value, "low", "high"))
    axes.hlines(list(rows), low, high, colors=colours)
    faces = list(np.where(_hollow(axes, estimates, low), "w", colours))
    axes.scatter(estimates, list(rows), 14, faces, edgecolors=colours, linewidths=1, zorder=3, **_DOT)
    _finish(axes, estimates.notna().any(), shares)
    label_rows(axes, labels, bold)
    count(axes, drawn["n"], unit)
    write_counts(axes, {place: span([row["n"]]) if pd.notna(row["n"]) else "" for place, row in rows.items()})
    return rows


def label_rows(axes: Axes, labels: Sequence[str], bold: Sequence[int] = (), pitch: float = ROW) -> None:
    """Names the rows from the top, and asks for `pitch` inches for each. Those in `bold` are headings."""
    if isinstance(figure := axes.figure, ReportFigure):
        figure.heights[axes], figure.labels[axes] = pitch * max(len(labels), 1), list(labels)
        for other in axes.get_shared_y_axes().get_siblings(axes):
            if figure.labels.get(other, list(labels)) != list(labels):
                raise ValueError("Panels that share their labels have other rows, which would be misnamed.")
    ticks = axes.set_yticks(range(len(labels)), labels)
    for place, tick in enumerate(ticks):
        tick.label1.set_fontweight("bold" if place in bold else "normal")
    rules = [place - 0.5 for place in bold if place]
    axes.hlines(rules, 0, 1, "#CCCCCC", linewidth=0.5, transform=axes.get_yaxis_transform())
    axes.set_ylim(max(len(labels), 1) - 0.5, -0.5)
    axes.yaxis.grid(False)


def write_counts(axes: Axes, counts: Mapping[int, str]) -> None:
    """A column headed n, to the right of the rows."""
    figure: Any = axes.figure
    beside = offset_copy(axes.get_yaxis_transform(), figure, x=4, units="points")
    for place, words in counts.items():
        widest = place == max(counts, key=lambda each: len(counts[each]))  # the layout need measure no other
        axes.text(1, place, words, SMALL, va="center", transform=beside, in_layout=widest)
    if counts:
        where, upright = (-0.5, "bottom") if 0 in counts else (0, "center")
        axes.text(1, where, "n", SMALL, va=upright, transform=beside)


def share_axis(axes: Axes, label: str, table: pd.DataFrame, value: str = "estimate") -> None:
    """From zero to the table's largest share, so that panels drawn from one table have one scale."""
    top = min(1.0, max(0.1, np.nanmax(table[[value, "high"]].to_numpy(float), initial=0)))
    axes.set(xlim=(-0.04 * top, 1.04 * top), xlabel=label)


def whole_share_axis(axes: Axes, label: str) -> None:
    """From 0 to 100%, with room for a dot at either end."""
    axes.set(xlim=(-0.04, 1.04), xlabel=label)


def _hollow(axes: Axes, estimates: pd.Series, low: pd.Series) -> NDArray[np.bool_]:
    """Which dots have no interval. Filled, they would look like the most precise ones."""
    hollow = np.array(estimates.notna() & low.isna(), bool)
    if hollow.any():
        note(axes, "A hollow dot has no interval.")
    return hollow


def _finish(axes: Axes, observed: bool, shares: bool) -> None:
    axes.spines["left"].set_visible(False)
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], min_n_ticks=2))
    if shares:
        axes.xaxis.set_major_formatter(percent)
    if observed:
        zero_line(axes)
    else:
        say_empty(axes)
