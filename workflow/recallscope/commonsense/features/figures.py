"""The figures of sparse autoencoder features."""

from collections.abc import Sequence
from typing import get_args

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.commonsense.features.tables import ALL_DATASETS
from recallscope.config.features import FeaturePosition
from recallscope.report import style
from recallscope.report.dots import grouped_dots
from recallscope.report.drawing import ReportFigure, count
from recallscope.report.fonts import wrapped
from recallscope.report.paging import HEADING
from recallscope.report.style import BLUE, GREEN, GREY, ORANGE, PURPLE, VERMILION, Conditions

_VARIANCE = {
    "unexplained_variance": ("autoencoder", BLUE),
    "pca_unexplained_variance": ("PCA", ORANGE),
}
_LOSSES = {
    "loss": ("as it is", GREY),
    "spliced_loss": ("autoencoder", BLUE),
    "ablated_loss": ("mean", PURPLE),
}
_DEAD = {"dead_latents": ("never fire", VERMILION), "silent_held_out": ("silent", GREEN)}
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
_LINE_INCHES = 0.135
TextPanel = tuple[str, Sequence[Sequence[str]]]


def quality(table: pd.DataFrame) -> Figure:
    models = list(table.groupby("model", sort=False))
    figure, grid = style.panels(len(models), 3, unit="sequences")
    kinds = [(_VARIANCE, "unexplained variance"), (_LOSSES, "loss (nats)"), (_DEAD, "share of latents")]
    for line, (model, rows) in zip(grid, models or [("", table)], strict=True):
        layers = {layer: f"layer {layer}" for layer in sorted(rows["layer"].unique())}
        for axes, (conditions, label) in zip(line, kinds, strict=True):
            shares, unit = conditions is not _LOSSES, "tokens" if conditions is _DEAD else ""
            grouped_dots(axes, rows, "layer", layers, "measure", conditions, shares=shares, unit=unit)
            axes.set(xlabel=label, xmargin=0.1)
        style.heading(line, model)
    style.fit_height(figure, frame=0.65)
    figure.set_layout_engine("constrained", wspace=0.06)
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
                f"{row.layer}, {row.latent}",
                row.description,
                "not judged" if pd.isna(row.relevance) else f"{row.relevance:.0f}",
            ]
            for position in get_args(FeaturePosition)
            for index, row in enumerate(item[item["position"] == position].itertuples())
        ]
        sheets.append((f"{model}: {item['question'].iloc[0]}", cells))
    return _sheets(
        sheets, {"position": 20, "layer, latent": 15, "description": 57, "relevance": 12}, [1] * len(sheets)
    )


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
    columns = {"question": 30, "concept": 14, "rank 1": 20, "rank 2": 20, "rank 3": 20}
    return _sheets(sheets, columns, [len(cells) for _, cells in sheets])


def _judged(
    table: pd.DataFrame, panel: list[str], hue: str, conditions: Conditions, label: str, most: float
) -> Figure:
    groups = list(table.groupby(panel, sort=False))
    datasets = {name: "all" if name == ALL_DATASETS else name for name in table["dataset"].unique()}
    if len(datasets) == 2:  # one data set, and the same again as all of them
        datasets.pop(ALL_DATASETS)
    figure, grid = style.panels(len(groups), 1, width=4, height=1, unit="items")
    for axes, (keys, rows) in zip(grid[:, 0], groups or [((), table)], strict=True):
        judges = rows["judge"].dropna()
        if judges.empty:
            axes.set_axis_off()
            style.say_empty(axes, "no assistant model judged the latents (n = 0)")
        else:
            grouped_dots(axes, rows, "dataset", datasets, hue, conditions, shares=most == 1)
            axes.set(xlabel=label, xlim=(-0.04 * most, 1.04 * most))
            style.title(axes, f"model-labelled by {judges.iloc[0]}")
        style.heading([axes], ", ".join(keys))
    style.fit_height(figure)
    return figure


def _sheets(sheets: Sequence[TextPanel], columns: dict[str, int], items: Sequence[int]) -> Figure:
    """Titled tables of text. `columns` gives each heading its width in letters."""
    letters, widths = sum(columns.values()), [width - 2 for width in columns.values()]
    tables = [
        [
            [wrapped(title, letters - 18, 4)],
            *([wrapped(*each, 5) for each in zip(row, widths, strict=False)] for row in [columns, *cells]),
        ]
        for title, cells in sheets
    ]
    heights = [sum(map(_height, table)) + 1 for table in tables] or [8]
    figure = ReportFigure(sum(heights) * _LINE_INCHES + 0.1, unit="items")
    grid = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for axes, height in zip(grid, heights, strict=True):
        axes.set(xlim=(0, letters), ylim=(height, 0))
        axes.set_axis_off()
    for axes, table in zip(grid, tables, strict=False):
        _draw(axes, table, list(columns.values()))
    count(grid[0], items)
    if not sheets:
        style.say_empty(grid[0], "no item was traced (n = 0)")
    return figure


def _draw(axes: Axes, table: list[list[str]], widths: list[int]) -> None:
    top, rules = 0.0, []
    for index, row in enumerate(table):
        for column, words in enumerate(row):
            font = {"size": 7.5, "weight": "bold" if index < 2 else "normal"}
            gid = None if index else HEADING
            axes.text(sum(widths[:column]), top + 0.3, words, font, va="top", in_layout=False, gid=gid)
        rules.append(top := top + _height(row))
    axes.hlines(rules, 0, sum(widths), [GREY] * 2 + ["lightgrey"] * (len(rules) - 2), linewidth=0.6)


def _height(row: list[str]) -> float:
    return max(words.count("\n") for words in row) + 1.5
