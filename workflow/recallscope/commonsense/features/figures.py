"""The figures of sparse autoencoder features."""

import textwrap
from collections.abc import Sequence
from typing import get_args

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.commonsense.features.tables import ALL_DATASETS
from recallscope.config.features import FeaturePosition
from recallscope.report import style
from recallscope.report.style import BLUE, GREEN, GREY, ORANGE, PURPLE, VERMILION, Conditions

_VARIANCE = {
    "unexplained_variance": ("autoencoder", BLUE),
    "pca_unexplained_variance": ("as many principal components", ORANGE),
}
_LOSSES = {
    "loss": ("model as it is", GREY),
    "spliced_loss": ("autoencoder", BLUE),
    "ablated_loss": ("mean activation", PURPLE),
}
_DEAD = {"dead_latents": ("never fire", VERMILION), "silent_held_out": ("silent on held-out text", GREEN)}
_TARGETS = {
    "concept": ("concept", GREEN),
    "predicted": ("predicted attribute", BLUE),
    "general": ("general attributes", ORANGE),
    "response": ("response", VERMILION),
}
_PRECISION = {
    "no_cot": ("no chain of thought", ORANGE),
    "cot": ("chain of thought", BLUE),
    "tuned": ("chain of thought, tuned", GREEN),
    "other_concept": ("control: another concept", GREY),
}
_CASES = 5
_LINE_INCHES, _LETTER_INCHES = 0.165, 0.066
TextPanel = tuple[str, Sequence[Sequence[str]]]


def quality(table: pd.DataFrame) -> Figure:
    models = list(table.groupby("model", sort=False))
    figure, grid = style.panels(len(models), 3)
    kinds = [(_VARIANCE, "unexplained variance"), (_LOSSES, "loss (nats)"), (_DEAD, "share of latents")]
    for line, (model, rows) in zip(grid, models or [("", table)], strict=True):
        layers = {layer: f"layer {layer}" for layer in sorted(rows["layer"].unique())}
        for axes, (conditions, label) in zip(line, kinds, strict=True):
            style.bars(axes, rows, "layer", layers, "measure", conditions)
            axes.set(ylabel=label, ylim=(0, None))
            style.title(axes, model)
    style.legend(figure)
    return figure


def relevance(table: pd.DataFrame) -> Figure:
    return _judged(table, ["model"], "target", _TARGETS, "relevance of the top latents", 10)


def precision(table: pd.DataFrame) -> Figure:
    return _judged(table, ["model"], "measure", _PRECISION, "precision of the top latents", 1)


def tuned_precision(untuned: pd.DataFrame, tuned: pd.DataFrame) -> Figure:
    tuned = tuned.assign(run=tuned["method"] + " on " + tuned["trained_on"])
    before = untuned[untuned["measure"].isin(["no_cot", "cot"])].merge(
        tuned[["model", "run"]].drop_duplicates()
    )
    table = pd.concat([before, tuned])
    return _judged(table, ["model", "run"], "measure", _PRECISION, "precision of the top latents", 1)


def example(top: pd.DataFrame) -> Figure:
    """Each model's first item, at every position."""
    sheets = []
    for model, rows in top.groupby("model", sort=False):
        item = next(iter(rows.groupby(["dataset", "item_id"], sort=False)))[1]
        cells = [
            [
                f"{position}: {row.anchor}" if index == 0 else "",
                f"{row.layer}.{row.latent}",
                row.description,
                "not judged" if pd.isna(row.relevance) else f"{row.relevance:.0f}",
            ]
            for position in get_args(FeaturePosition)
            for index, row in enumerate(item[item["position"] == position].itertuples())
        ]
        sheets.append((f"{model}: {item['question'].iloc[0]}", cells))
    return _sheets(sheets, {"position": 26, "layer.latent": 14, "description": 72, "relevance": 12})


def cases(top: pd.DataFrame) -> Figure:
    """The first items of each model, taken from its data sets in turn, at the concept."""
    sheets = []
    for model, rows in top[top["position"] == "concept"].groupby("model", sort=False):
        layer = rows["layer"].max()
        rows = rows[(rows["layer"] == layer) & (rows["rank"] <= 3)]
        rows = rows.assign(turn=rows.groupby("dataset")["item_id"].transform(lambda ids: ids.factorize()[0]))
        cells = [
            [item["question"].iloc[0].split("\n")[0], item["anchor"].iloc[0], *map(", ".join, item["tokens"])]
            for _, item in list(rows.groupby(["turn", "dataset"]))[:_CASES]
        ]
        sheets.append((f"{model}, layer {layer}", cells))
    return _sheets(sheets, {"question": 40, "concept": 16, "rank 1": 24, "rank 2": 24, "rank 3": 24})


def _judged(
    table: pd.DataFrame, panel: list[str], hue: str, conditions: Conditions, label: str, most: float
) -> Figure:
    groups = list(table.groupby(panel, sort=False))
    datasets = {name: "all" if name == ALL_DATASETS else name for name in table["dataset"].unique()}
    if len(datasets) == 2:  # one data set, and the same again as all of them
        datasets.pop(ALL_DATASETS)
    figure, grid = style.panels(len(groups), 1, width=3.4 + 1.1 * len(datasets))
    for axes, (keys, rows) in zip(grid[:, 0], groups or [((), table)], strict=True):
        judges = rows["judge"].dropna()
        axes.set(ylabel=label, ylim=(0, most))
        if judges.empty:
            style.say_empty(axes, "not judged (n = 0): this needs an assistant")
            axes.set_xticks([])
        else:
            style.bars(axes, rows[rows[hue].isin(conditions)], "dataset", datasets, hue, conditions)
        style.title(axes, ", ".join(keys) + "".join(f"\nmodel-labelled by {each}" for each in judges[:1]))
    style.legend(figure)
    return figure


def _sheets(sheets: Sequence[TextPanel], columns: dict[str, int]) -> Figure:
    """Titled tables of text. `columns` gives each heading its width in letters."""
    letters = sum(columns.values())
    wrapped = [
        [
            [_wrap(title, letters - 12)],
            *(
                [_wrap(*each) for each in zip(row, columns.values(), strict=False)]
                for row in [columns, *cells]
            ),
        ]
        for title, cells in sheets
    ]
    heights = [sum(map(_height, sheet)) + 1 for sheet in wrapped] or [8]
    figure = Figure(
        figsize=(letters * _LETTER_INCHES + 0.4, sum(heights) * _LINE_INCHES), layout="constrained"
    )
    grid = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for axes, height in zip(grid, heights, strict=True):
        axes.set(xlim=(0, letters), ylim=(height, 0))
        axes.set_axis_off()
    for axes, sheet in zip(grid, wrapped, strict=False):
        _draw(axes, sheet, list(columns.values()))
    if not sheets:
        style.say_empty(grid[0])
    return figure


def _draw(axes: Axes, sheet: list[list[list[str]]], widths: list[int]) -> None:
    top = 0.0
    for index, row in enumerate(sheet):
        for column, lines in enumerate(row):
            weight = "bold" if index < 2 else "normal"
            axes.text(sum(widths[:column]), top + 0.3, "\n".join(lines), va="top", size=8, weight=weight)
        top += _height(row)
        axes.axhline(top, color="lightgrey" if index > 1 else GREY, linewidth=0.6)


def _height(row: list[list[str]]) -> float:
    return max(map(len, row)) + 0.6


def _wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(style.drawable(" ".join(text.split())), width - 2, max_lines=5, placeholder="…")
