"""The key heads: where they are, whether they matter, where they look and what they write."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from recallscope.commonsense.tables import POSITIONS
from recallscope.commonsense.tracing.figures.layout import (
    ROLES,
    PanelRow,
    TracingTables,
    blank,
    head_name,
    shown,
)
from recallscope.report.style import BLACK, BLUE, DIVERGING, GREY, bars, legend, shortened

_LISTED_HEADS = 5


def patching(study: TracingTables, mode: str) -> Figure:
    """Figures 3e and 13, with the MLPs beside the heads on a scale of their own."""
    figure, rows = study.grid(2 * len(POSITIONS), width=3.2, height=3.4)
    for row in rows:
        for position, left, right in zip(POSITIONS, row.axes[::2], row.axes[1::2], strict=True):
            heads, mlps = (
                row.table("heads", position=position, mode=mode, component=c) for c in ("head", "mlp")
            )
            row.title(left, f"heads at the {position}", heads["n"].max())
            row.title(right, f"MLPs at the {position}", mlps["n"].max())
            if not heads["score"].notna().any():
                blank(left)
                blank(right)
                continue
            scores = 100 * heads.pivot(index="layer", columns="head", values="score").to_numpy()
            reach = np.nanmax(np.abs(scores)) or 1
            image = left.imshow(
                scores, cmap=DIVERGING, vmin=-reach, vmax=reach, aspect="auto", origin="lower"
            )
            figure.colorbar(image, ax=left)
            for key in heads[heads["key"]].itertuples():
                left.add_patch(
                    Rectangle((key.head - 0.5, key.layer - 0.5), 1, 1, fill=False, edgecolor=BLACK)
                )
            left.set(xlabel="head (colour: logit change, %)", ylabel="layer")
            left.grid(False)
            right.barh(mlps["layer"], 100 * mlps["score"], color=BLUE, linewidth=0)
            right.hlines(mlps["layer"], 100 * mlps["low"], 100 * mlps["high"], color=BLACK, linewidth=0.6)
            right.set(xlabel="logit change, %", ylim=left.get_ylim())
            for axis in (left.xaxis, left.yaxis, right.yaxis):
                axis.set_major_locator(MaxNLocator(integer=True))
    return figure


def knockout(study: TracingTables) -> Figure:
    measures = {"logit_change": "relative change in the logit", "flipped": "share of predictions changed"}
    heads = {"key": ("key heads", BLUE), "random": ("random heads of the same layers", GREY)}
    figure, rows = study.grid(len(measures))
    for row in rows:
        for axes, (measure, name) in zip(row.axes, measures.items(), strict=True):
            places = {position: f"at the\n{position}" for position in POSITIONS}
            bars(axes, row.table("knockout", measure=measure), "position", places, "heads", heads)
            row.title(axes, name)
    legend(figure)
    return figure


def attention(study: TracingTables) -> Figure:
    """Figures 3d and 6, on average."""
    figure, rows = study.grid(len(POSITIONS), width=4, height=3.4)
    for row in rows:
        for axes, position in zip(row.axes, POSITIONS, strict=True):
            table = row.table("head_attention", position=position)
            row.title(axes, f"key heads at the {position}", table["n"].max())
            roles = [role for role in ROLES if role in set(table["source"])]
            weights = table.pivot(index="rank", columns="source", values="attention")[roles]
            heads = table.drop_duplicates("rank").sort_values("rank")
            _heat_map(axes, weights.to_numpy(), heads, [ROLES[role][0] for role in roles])
    return figure


def attention_example(study: TracingTables) -> Figure:
    """Figures 3d and 6, for the first item that did not choose the heads."""
    figure, rows = study.grid(len(POSITIONS), width=6.5, height=3.2)
    for row in rows:
        for axes, position in zip(row.axes, POSITIONS, strict=True):
            views = row.table("head_views", position=position)
            row.title(axes, f"key heads at the {position}, one item")
            if views.empty:
                blank(axes)
                continue
            views = views[views["item_id"] == views["item_id"].iloc[0]].sort_values("rank")
            item = row.table("traced", item_id=views["item_id"].iloc[0]).iloc[0]
            weights = np.stack(list(views["attention"]))
            _heat_map(axes, weights, views, [shown(token) for token in item["tokens"][: weights.shape[1]]])
            for label, role in zip(axes.get_xticklabels(), item["roles"], strict=False):
                label.set(color=ROLES[role][1], fontsize=min(8, 420 / weights.shape[1]))
    return figure


def _heat_map(axes: Axes, weights: np.ndarray, heads: pd.DataFrame, columns: list[str]) -> None:
    if not weights.size:
        return blank(axes)
    image = axes.imshow(weights, cmap="Blues", vmin=0, aspect="auto")
    axes.figure.colorbar(image, ax=axes, label="attention", pad=0.01)
    axes.set_xticks(range(len(columns)), columns, rotation=90)
    axes.set_yticks(range(len(heads)), [head_name(head) for head in heads.itertuples()])
    axes.set_ylabel("layer.head")
    axes.grid(False)
    return None


def projections(study: TracingTables) -> Figure:
    """Figures 5b and 8b, and the tables of A.9."""
    figure, rows = study.grid(3, width=5.4, height=2.7)
    for row in rows:
        for axes, position in zip(row.axes, ("concept", *POSITIONS), strict=True):
            row.title(axes, f"key heads at the {position}")
            _write_table(axes, _projection_lines(row, position))
    return figure


def _write_table(axes: Axes, lines: list[tuple[str, str, str, str]]) -> None:
    axes.set_axis_off()
    if not lines:
        blank(axes)
        return
    for index, cells in enumerate([("head", "related", "items", "top tokens"), *lines]):
        style = {"fontsize": 7, "fontweight": "normal" if index else "bold", "clip_on": True}
        y = 1 - index / (2 * _LISTED_HEADS + 1)
        for x, cell in zip((0, 0.08, 0.18, 0.34), cells, strict=True):
            axes.text(x, y, cell, style, va="top", transform=axes.transAxes)


def _projection_lines(row: PanelRow, position: str) -> list[tuple[str, str, str, str]]:
    table = row.table("head_projections", position=position)
    table = table[(table["rank"] <= _LISTED_HEADS) & (table["n"] > 0)]
    split = table[table["answer"] != "any"]
    anchors = row.table("anchors").set_index("item_id")["concept" if position == "concept" else "attribute"]
    return [
        (
            head_name(head),
            f"{head.related:.0%}",
            f"said {head.answer}" if len(split) else shortened(shown(anchors[head.example]), 13),
            shortened(", ".join(map(shown, head.common_tokens if len(split) else head.example_tokens)), 58),
        )
        for head in (split if len(split) else table).itertuples()
    ]
