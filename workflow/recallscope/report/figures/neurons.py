"""Where the knowledge neurons are, and how active all neurons get."""

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from recallscope.report.figures import style
from recallscope.report.figures.twohop import NEURONS, PROMPTINGS
from recallscope.report.groups import where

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


def neuron_layers(layers: pd.DataFrame, shares: pd.DataFrame) -> Figure:
    models, colour = list(layers.model.unique()), NEURONS["own"][1]
    figure, grid = style.panels(len(models), 2)
    for (left, right), model in zip(grid, models, strict=False):
        own, neurons = where(layers, model=model), where(shares, model=model)
        left.bar(own.layer, own.rate, color=colour)
        left.vlines(own.layer, own.low, own.high, color=style.BLACK, linewidth=0.6)
        for layer in own.layer[own.left_out > 0.5]:
            left.axvspan(layer - 0.5, layer + 0.5, color=style.GREY, alpha=0.4, linewidth=0)
        left.set(xlabel="layer", ylabel="share of a fact's neurons", ylim=(0, None))
        style.title(left, f"{model}\nn = {own.n.max()} facts")
        sns.scatterplot(neurons, x="layer", y="share", s=14, alpha=0.4, color=colour, linewidth=0, ax=right)
        right.set(xlabel="layer", ylabel="share of facts that have it", ylim=(0, 1.03), xlim=left.get_xlim())
        style.title(right, f"{model}\nn = {len(neurons)} neurons")
        for axes in (left, right):
            axes.yaxis.set_major_formatter(PercentFormatter(1))
            if neurons.empty:
                style.say_empty(axes)
    return figure
