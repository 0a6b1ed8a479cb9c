"""What the study's figures share: names, colours, and a row of panels for each model."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.groups import where
from recallscope.twohop import layouts

_COLOURS = {"no_cot": style.GREY, "zero_shot": style.SKY, "few_shot": style.BLUE, "thinking": style.PURPLE}
PROMPTINGS = {key: (name, _COLOURS[key]) for key, name in layouts.PROMPTINGS.items()}
NEURONS = {
    "hop1": ("hop 1", style.ORANGE),
    "hop2": ("hop 2", style.GREEN),
    "both": ("both hops", style.VERMILION),
    "own": ("the fact's own", "#882255"),
    "specific": ("both, less the widely shared", "#F0A878"),
    "random": ("random", "#555555"),
    "matched": ("matched in layer and activation", style.PURPLE),
    "same_relation": ("another fact's, same relation", "#332288"),
    "same_answer": ("another fact's, same answer", "#44AA99"),
    "logit_bias": ("hop 2's direct path, as a logit bias", "#999933"),
    "unchanged": ("factor 1", "#AAAAAA"),
}
HOP_COLOURS = {1: NEURONS["hop1"], 2: NEURONS["hop2"]}
PROMPTING_NAMES = {key: name for key, (name, _) in PROMPTINGS.items()}
Panel = Callable[[Axes, pd.DataFrame, Any], str]
"""Draws one model's rows for one column of panels, and returns the panel's title."""


def by_model(
    table: pd.DataFrame, columns: Sequence[Any], panel: Panel, why_empty: str = style.NOTHING, **options: Any
) -> Figure:
    """Panels of dots get the height that their rows need. n counts chains, unless `unit` says otherwise."""
    models = list(table.model.unique())
    figure, grid = style.panels(len(models), len(columns), **{"unit": "chains", **options})
    for row, model in zip(grid, models, strict=False):
        for axes, column in zip(row, columns, strict=False):
            style.title(axes, panel(axes, where(table, model=model), column))
            axes.tick_params(labelbottom=True)  # also on a shared axis, since a page may end here
        style.heading(row, model)
    for axes in () if models and columns else grid.flat:
        style.say_empty(axes, why_empty)
    style.fit_height(figure, least=options.get("height", 0))
    style.legend(figure)
    return figure


def as_share(axes: Axes, label: str) -> None:
    axes.set(ylim=(-0.03, 1.03), ylabel=label)
    axes.yaxis.set_major_formatter(style.percent)
