"""The figures of selective fine-tuning. Each has a row for every model and data set that was trained on."""

from itertools import product

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from recallscope.report import style
from recallscope.report.groups import where
from recallscope.tuning.tables import OUT_OF_DOMAIN

METHODS = {
    "base": ("before tuning", style.GREY),
    "ssft": ("SSFT", style.BLUE),
    "heads": ("heads only", style.SKY),
    "mlps": ("MLPs only", style.GREEN),
    "sft": ("all weights", style.VERMILION),
    "lora": ("LoRA", style.PURPLE),
    "random": ("random components", style.ORANGE),
    "bottom": ("bottom components", style.YELLOW),
}
_MEASURES = {"accuracy": "accuracy", "change": "change in accuracy", "unparsable": "unparsable replies"}
_STREAMS = {"attention": "attention", "mlp": "MLP"}
_POSITIONS = {
    "wrong_attribute": "right attribute, in a wrong reply",
    "right_attribute": "right attribute, as replied",
    "given_attribute": "attribute of the given rationale",
    "response": "right answer",
}


def accuracy_figure(table: pd.DataFrame) -> Figure:
    places = table[table["n"] > 0].groupby(["model", "trained_on"])["evaluated_on"].nunique()
    count = max(places, default=1)
    width = max(3.2, count * max(1.15, 0.22 * table["method"].nunique()))
    figure, grid = style.panels(len(_studies(table)), len(_MEASURES), width=width, height=3.3)
    for (heading, rows), axes_row in zip(_studies(table), grid, strict=True):
        ordered = rows[rows["n"] > 0].sort_values("domain", kind="stable")
        names = {name: name for name in ordered["evaluated_on"] if name != OUT_OF_DOMAIN}
        names |= {name: f"{name} (trained on)" for name in ordered["trained_on"]}
        if len(names) > 2:
            names[OUT_OF_DOMAIN] = "mean of the others"
        for axes, (measure, label) in zip(axes_row, _MEASURES.items(), strict=True):
            style.bars(axes, rows[rows["measure"] == measure], "evaluated_on", names, "method", METHODS)
            axes.set_xticklabels(axes.get_xticklabels(), rotation=25, ha="right", rotation_mode="anchor")
            axes.axhline(0, color=style.BLACK, linewidth=0.6)
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
            axes.set_ylabel(label)
            style.title(axes, heading)
    style.legend(figure)
    return figure


def loss_figure(table: pd.DataFrame) -> Figure:
    figure, grid = style.panels(len(_studies(table)), 1, width=5.5)
    for (heading, rows), (axes,) in zip(_studies(table), grid, strict=True):
        for (method, _), run in rows.groupby(["method", "seed"], sort=False):
            name, colour = METHODS[method]
            axes.plot(run["step"], run["loss"], label=name, color=colour, marker="." if len(run) < 30 else "")
        if rows.empty:
            style.say_empty(axes)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set(xlabel="optimiser step", ylabel="loss per token (nats)")
        style.title(axes, heading)
    style.legend(figure)
    return figure


def lens_figure(table: pd.DataFrame) -> Figure:
    """The paper's own case always has its column, so that a run without one says so."""
    table = table[table["measure"] == "probability"]
    positions = [key for key in _POSITIONS if key == "wrong_attribute" or (table["position"] == key).any()]
    studies = _studies(table)
    figure, grid = style.panels(len(studies) * len(_STREAMS), len(positions), width=3.9)
    cells = product(studies, _STREAMS, positions)
    for axes, ((heading, rows), stream, position) in zip(grid.flat, cells, strict=True):
        own = where(rows, position=position, stream=stream)
        style.curves(axes, where(own, tokens="right"), "layer", "method", METHODS)
        if position == "wrong_attribute" and len(own):
            dashed = {key: (f"{name}: wrong attribute", colour) for key, (name, colour) in METHODS.items()}
            style.curves(axes, where(own, tokens="wrong"), "layer", "method", dashed, linestyle="--")
        axes.set(xlabel="layer", ylabel=f"{_STREAMS[stream]}: probability")
        axes.set_ylim(0, min(1, axes.get_ylim()[1]))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        style.title(axes, f"{heading}\n{_POSITIONS[position]} (n = {max(own['n'], default=0)})")
    style.legend(figure)
    return figure


def _studies(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    groups = table.groupby(["model", "trained_on"], sort=False)
    return [(f"{model} tuned on {dataset}", rows) for (model, dataset), rows in groups] or [("", table)]
