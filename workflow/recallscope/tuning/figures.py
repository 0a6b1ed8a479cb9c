"""The figures of selective fine-tuning. Each has a row for every model and data set that was trained on."""

import pandas as pd
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.dots import grouped_dots
from recallscope.report.drawing import count, note, span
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
    "bottom": ("bottom components", "#999933"),
}
_MEASURES = {"accuracy": "accuracy", "change": "change in accuracy", "unparsable": "unparsable replies"}
_STREAMS = {"attention": "attention", "mlp": "MLP"}
_WORDS = {
    ("wrong_attribute", "right"): "right attribute, in a wrong reply",
    ("wrong_attribute", "wrong"): "wrong attribute, in that reply",
    ("right_attribute", "right"): "right attribute, as replied",
    ("given_attribute", "right"): "attribute of the given rationale",
    ("response", "right"): "right answer",
}


def accuracy_figure(table: pd.DataFrame) -> Figure:
    figure, grid = style.panels(len(_studies(table)), len(_MEASURES), unit="questions", sharey="row")
    for (heading, rows), line in zip(_studies(table), grid, strict=True):
        headings = {name: f"{name} (trained on)" for name in rows["trained_on"]}
        others = sorted(set(rows.loc[rows["n"] > 0, "evaluated_on"]) - {*headings, OUT_OF_DOMAIN})
        if others:
            headings[OUT_OF_DOMAIN] = f"mean of {len(others)} other data sets" if others[1:] else others[0]
        for axes, (measure, label) in zip(line, _MEASURES.items(), strict=True):
            grouped_dots(
                axes, where(rows, measure=measure), "evaluated_on", headings, "method", METHODS, like=rows
            )
            axes.set(xlabel=label, xmargin=0.08)
        style.heading(line, heading)
    style.fit_height(figure, frame=0.65)
    return figure


def loss_figure(table: pd.DataFrame) -> Figure:
    figure, grid = style.panels(len(_studies(table)), 1, width=4.2, height=2.1, unit="steps")
    for (heading, rows), (axes,) in zip(_studies(table), grid, strict=True):
        for (method, _), run in rows.groupby(["method", "seed"], sort=False):
            name, colour = METHODS[method]
            axes.plot(run["step"], run["loss"], label=name, color=colour, marker="." if len(run) < 30 else "")
            count(axes, [len(run)])
        if rows.empty:
            style.say_empty(axes)
        style.whole_ticks(axes.xaxis)
        axes.set(xlabel="optimiser step", ylabel="loss per token (nats)")
        style.heading([axes], heading)
    style.legend(figure)
    return figure


def lens_figure(table: pd.DataFrame) -> Figure:
    """A row for each word that some item has. The caption says so if the paper's own case has none."""
    table = table[(table["measure"] == "probability") & (table["n"] > 0)]
    lines = [
        (heading, name, own)
        for heading, rows in _studies(table)
        for (position, tokens), name in _WORDS.items()
        if len(own := where(rows, position=position, tokens=tokens))
    ]
    figure, grid = style.panels(len(lines), len(_STREAMS), height=1.65, unit="items")
    named = set()
    for (heading, name, rows), line in zip(lines or [("", "", table)], grid, strict=True):
        for axes, (stream, part) in zip(line, _STREAMS.items(), strict=True):
            style.curves(axes, where(rows, stream=stream), "layer", "method", METHODS)
            axes.set(xlabel="layer", ylabel=f"probability in\n{part} output")
            style.probability_axis(axes)
            style.whole_ticks(axes.xaxis)
        style.title(line[0], f"{name} (n = {span(rows['n'])})")
        if heading not in named:
            named.add(heading)
            style.heading(line, heading)
    for heading, rows in _studies(table):
        if where(rows, position="wrong_attribute").empty:
            note(
                grid[0, 0], f"For {heading}, no reply had a wrong attribute whose right one is known (n = 0)."
            )
    style.legend(figure)
    return figure


def _studies(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    groups = table.groupby(["model", "trained_on"], sort=False)
    return [(f"{model} tuned on {dataset}", rows) for (model, dataset), rows in groups] or [("", table)]
