"""Where the knowledge neurons are."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.drawing import count, span
from recallscope.twohop.panels import NEURONS, by_model

_COLOUR = NEURONS["own"][1]


def neuron_layers(layers: pd.DataFrame, shares: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, single: bool) -> str:
        neurons = shares[shares.model.isin(rows.model)]
        axes.set(xlabel="layer", xlim=(-0.7, rows.layer.max() + 0.7))
        axes.yaxis.set_major_formatter(style.percent)
        style.whole_ticks(axes.xaxis)
        if neurons.empty:
            style.say_empty(axes, "no fact has knowledge neurons (n = 0)")
        return _each_neuron(axes, neurons) if single else _by_layer(axes, rows)

    return by_model(layers, [False, True], panel, height=2.1, unit="facts")


def _by_layer(axes: Axes, rows: pd.DataFrame) -> str:
    axes.vlines(rows.layer, rows.low, rows.high, color=_COLOUR, linewidth=1)
    axes.plot(rows.layer, rows.rate, "o", color=_COLOUR, markersize=3)
    for layer in rows.layer[rows.left_out > 0.5]:
        axes.axvspan(layer - 0.5, layer + 0.5, color=style.GREY, alpha=0.4, linewidth=0)
    axes.set_ylabel("share of a fact's neurons")
    count(axes, rows.n)
    return f"by layer (n = {span(rows.n)} facts)"


def _each_neuron(axes: Axes, neurons: pd.DataFrame) -> str:
    axes.plot(neurons.layer, neurons.share, "o", color=_COLOUR, markersize=3.5, alpha=0.4, markeredgewidth=0)
    axes.set(ylabel="share of facts that have it", ylim=(-0.03, 1.03))
    count(axes, [len(neurons)], "neurons")
    return f"one by one (n = {len(neurons):,} neurons)"
