"""Where the knowledge neurons are."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from recallscope.report import style
from recallscope.report.groups import where
from recallscope.twohop.panels import NEURONS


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
