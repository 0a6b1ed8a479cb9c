"""Accuracy, KN scores, and how active all neurons get."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.groups import where
from recallscope.twohop.panels import (
    BY_PROMPTING,
    HOP_COLOURS,
    PROMPTINGS,
    as_share,
    by_model,
)

_ERRORS = {
    "bridge": "the\nbridge",
    "same_type": "same type\nof thing",
    "no_answer": "no\nanswer",
    "other": "other",
    "collapsed": "collapsed",
    "cut_off": "cut off",
}


def _shares(table: pd.DataFrame, x: str, order: dict[str, str], label: str, width: float) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        style.bars(axes, rows, x, order, "prompting", PROMPTINGS, "rate")
        as_share(axes, label)
        return ""

    return by_model(table, [None], panel, width=width)


def accuracy(table: pd.DataFrame) -> Figure:
    order = {"all": "all chains", "unguessable": "those that cannot\nbe guessed"}
    return _shares(table, "chains", order, "two-hop accuracy", 4.2)


def kn_scores(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        style.bars(axes, rows, "prompting", BY_PROMPTING, "hop", HOP_COLOURS, "delta")
        axes.axhline(0, color=style.BLACK, linewidth=0.8)
        axes.set_ylabel("KN score, % change from single-hop")
        return ""

    return by_model(table, [None], panel)


def score_sensitivity(table: pd.DataFrame, position: str, neuron: str) -> Figure:
    choice = table.neurons.where(
        table.neurons != "own", table.neuron.where(table.neuron != neuron, table.position)
    )
    order = {
        name: name.replace("_", " ") + (" (used)" if name == position else "") for name in choice.unique()
    }

    def panel(axes: Axes, rows: pd.DataFrame, hop: int) -> str:
        style.bars(
            axes, where(rows, hop=hop), "choice", order, "prompting", PROMPTINGS, "delta", counts=False
        )
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, -150), min(top, 150))
        axes.tick_params("x", labelrotation=90)
        axes.set_ylabel("% change from single-hop")
        return f"hop {hop}"

    return by_model(table.assign(choice=choice), [1, 2], panel, width=5, height=3.8)


def errors(table: pd.DataFrame) -> Figure:
    return _shares(table, "kind", _ERRORS, "share of replies that are not right", 5.6)


_ASKED = {"single_hop": "single-hop question", **{key: name for key, (name, _) in PROMPTINGS.items()}}


def activity(table: pd.DataFrame) -> Figure:
    """The mean of the table's chains, on one colour scale for each model."""
    models, asked = list(table.model.unique()), [key for key in _ASKED if (table.prompting == key).any()]
    figure, grid = style.panels(len(models), len(asked), width=2.7, height=2.8, sharey="row")
    for row, model in zip(grid, models, strict=False):
        maps = {
            key: np.stack([np.mean(list(peaks), 0) for _, peaks in rows.groupby("layer").peaks])
            for key, rows in where(table, model=model).groupby("prompting")
        }
        top = np.quantile(list(maps.values()), 0.995)
        for axes, key in zip(row, asked, strict=True):
            axes.set(xticks=[], xlabel="neurons, in groups")
            axes.grid(False)
            style.title(axes, f"{model}\n{_ASKED[key]}")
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
        figure.colorbar(image, ax=row, label="highest act(gate)", extend="max")
    return figure
