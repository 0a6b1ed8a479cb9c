"""Accuracy, KN scores, and how active all neurons get."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from recallscope.report import style
from recallscope.report.dots import dots, grouped_dots, share_axis, whole_share_axis
from recallscope.report.drawing import SMALLEST_TYPE, count, note
from recallscope.report.groups import where
from recallscope.twohop.layouts import promptings_in
from recallscope.twohop.panels import HOP_COLOURS, PROMPTING_NAMES, PROMPTINGS, by_model

_ERRORS = {
    "bridge": "the bridge",
    "same_type": "same type of thing",
    "no_answer": "no answer",
    "other": "other",
    "collapsed": "collapsed",
    "cut_off": "cut off",
}
_ASKED = {"single_hop": "single-hop question", **PROMPTING_NAMES}
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_LINEAR_UP_TO = 2  # a change of 200%


def accuracy(table: pd.DataFrame) -> Figure:
    headings = {"all": "all chains", "unguessable": "those that cannot be guessed"}

    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        grouped_dots(axes, rows, "chains", headings, "prompting", PROMPTINGS, "rate")
        whole_share_axis(axes, "two-hop accuracy")
        return ""

    return by_model(table, [None], panel)


def kn_scores(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        grouped_dots(axes, rows, "prompting", PROMPTING_NAMES, "hop", HOP_COLOURS, "delta")
        axes.set_xlabel("KN score, change from the single-hop question")
        return ""

    return by_model(_as_shares(table), [None], panel, sharex=True)


def score_sensitivity(table: pd.DataFrame, position: str, neuron: str) -> Figure:
    def label(row: pd.Series) -> str:
        if row.neurons != "own":
            return f"neurons: {row.neurons}".replace("=", " ")
        if row.neuron != neuron:
            return f"activation: {row.neuron}"
        return f"position: {row.position}" + (" (used)" if row.position == position else "")

    def panel(axes: Axes, rows: pd.DataFrame, prompting: str) -> str:
        own, order = where(rows, prompting=prompting), {name: name.replace("_", " ") for name in rows.choice}
        dots(axes, own, "choice", order, "hop", HOP_COLOURS, "delta", counts=True, tight=True)
        axes.xaxis.set_major_formatter(style.bare_percent)
        _compress_outliers(axes, rows[["delta", "low", "high"]].to_numpy(float))
        axes.set_xlabel("change in KN score, %")
        return PROMPTING_NAMES[prompting]

    labelled = _as_shares(table).assign(choice=[label(row) for _, row in table.iterrows()])
    return by_model(labelled, promptings_in(table), panel, sharex="row", sharey="row")


def _compress_outliers(axes: Axes, changes: NDArray[np.float64]) -> None:
    """A score near zero can change by thousands of percent, which would squeeze all others into one spot."""
    reaches = [np.max(side * changes, initial=1, where=np.isfinite(changes)) for side in (-1, 1)]
    if max(reaches) > _LINEAR_UP_TO:
        left, right = 10 ** np.ceil(np.log10(reaches))
        axes.set_xscale("symlog", linthresh=1)
        ticks = sorted({-left, -1, 0, 1, right})
        axes.set_xticks(ticks, [_short(style.bare_percent(tick)) for tick in ticks], size=SMALLEST_TYPE)
        axes.minorticks_off()
        note(axes, "An axis that reaches beyond ±200% is logarithmic beyond ±100%.")


def _short(number: str) -> str:
    """1000 as 10³, so that five labels fit under a narrow panel."""
    zeros = number.count("0")
    return number if zeros < 3 else number.rstrip("0") + "0" + str(zeros).translate(_RAISED)


def _as_shares(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{column: table[column] / 100 for column in ("delta", "low", "high")})


def errors(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, prompting: str) -> str:
        name, colour = PROMPTINGS[prompting]
        kinds = {kind: (label, colour) for kind, label in _ERRORS.items()}
        own = where(rows, prompting=prompting)
        grouped_dots(axes, own, "model", dict.fromkeys(rows.model, ""), "kind", kinds, "rate", like=rows)
        share_axis(axes, "share of the errors", table, "rate")
        return name

    return by_model(table, promptings_in(table), panel, sharey="row", unit="replies that are not right")


def activity(table: pd.DataFrame) -> Figure:
    """The mean of the table's chains, on one colour scale for each model."""
    models, asked = list(table.model.unique()), [key for key in _ASKED if (table.prompting == key).any()]
    figure, grid = style.panels(len(models), len(asked), 2, 1.9, "chains", sharey="row")
    for row, model in zip(grid, models, strict=False):
        own = where(table, model=model)
        maps = {
            key: np.stack([np.mean(list(peaks), 0) for _, peaks in rows.groupby("layer").peaks])
            for key, rows in own.groupby("prompting")
        }
        top = np.quantile(list(maps.values()), 0.995)
        for axes, key in zip(row, asked, strict=True):
            axes.set(xticks=[], xlabel="neurons, in groups")
            axes.grid(False)
            style.title(axes, _ASKED[key])
            if key not in maps:
                style.say_empty(axes, "not run")
                continue
            image = axes.imshow(
                maps[key],
                style.SEQUENTIAL,
                vmin=0,
                vmax=top,
                origin="lower",
                aspect="auto",
                interpolation="nearest",
            )
        row[0].set_ylabel("layer")
        style.whole_ticks(row[0].yaxis)
        style.heading(row, model)
        count(row[0], own.groupby("prompting").chain_id.nunique())
        figure.colorbar(image, ax=row, label="highest activation", extend="max", pad=0.02)
    if not models:
        style.say_empty(grid[0, 0])
    return figure
