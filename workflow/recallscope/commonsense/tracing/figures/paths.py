"""Back-traces: how often each part of a text drew on each other, and one item's strongest path."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.commonsense.tracing.figures.layout import ROLES, TracingTables, blank, head_name, shown
from recallscope.report import style
from recallscope.report.dots import label_rows
from recallscope.report.drawing import count, note
from recallscope.report.fonts import wrapped
from recallscope.report.maps import number_map

_OTHER_SOURCES = 3
_STEP = 0.52  # inches


def average(study: TracingTables) -> Figure:
    figure, rows = study.grid(1, frame=1.3, width=4.4)
    for row in rows:
        edges, (axes,) = row.table("backtrace"), row.axes
        row.title(axes, "items with this step back, %", edges["n"].max())
        if edges.empty:
            blank(axes)
            continue
        shares = edges.pivot(index="target", columns="source", values="share").fillna(0)
        targets, sources = ([role for role in ROLES if role in own] for own in shares.axes)
        names = {role: name for role, (name, _) in ROLES.items()}
        number_map(
            axes, 100 * shares.loc[targets, sources].rename(index=names, columns=names), "{:.0f}", 0.5, 100
        )
        axes.set(xlabel="… drew on a token of", ylabel="a token of …")
        means = (row.table("edges")["baseline"] == "mean").mean()
        note(axes, f"For {row.model} on {row.dataset}, {means:.0%} of the steps use a mean baseline.")
    return figure


def example(study: TracingTables) -> Figure:
    """The first item whose trace reaches the concept, or else the first item."""
    figure, rows = study.grid(1, frame=0.9, width=5.3)
    for row in rows:
        edges, (axes,) = row.table("edges"), row.axes
        edges = edges[edges["source"] >= 0]
        if edges.empty:
            blank(axes)
            continue
        item_id = [*edges.loc[edges["source_role"] == "concept", "item_id"], edges["item_id"].iloc[0]][0]
        item = row.table("traced", item_id=item_id).iloc[0]
        steps = edges[edges["item_id"] == item_id].sort_values("attention", ascending=False, kind="stable")
        _draw_path(axes, item, steps.drop_duplicates(["target", "source"]))
        words = zip(item["tokens"], item["roles"], strict=True)
        text = "".join(" " if role == "template" else token for token, role in words)
        axes.set_title(wrapped(text, 100, 6), size=7.5, y=1)
        count(axes, [1])
    return figure


def strongest_path(steps: pd.DataFrame) -> list[Any]:
    """The steps from the last token to the concept, or else to the earliest token that is reached.

    Of all ways there, it is the one with the largest product of attention.
    """
    best: dict[int, tuple[float, list[Any]]] = {steps["target"].max(): (1, [])}
    for step in steps.sort_values("target", ascending=False, kind="stable").itertuples():
        if step.target in best:  # it is final by now, since every source lies before its target
            strength, path = best[step.target]
            if step.source not in best or strength * step.attention > best[step.source][0]:
                best[step.source] = strength * step.attention, [*path, step]
    concepts = [way for way in best.values() if way[1] and way[1][-1].source_role == "concept"]
    return max(concepts, key=lambda way: way[0], default=best[min(best)])[1]


def _draw_path(axes: Axes, item: pd.Series, steps: pd.DataFrame) -> None:
    """From the top, in the order of the text."""
    path = strongest_path(steps)[::-1]
    tokens = [path[0].source, *(step.target for step in path)]
    for place, token in enumerate(tokens):
        name, colour = ROLES[item["roles"][token]]
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": colour, "linewidth": 1.2}
        axes.text(0.24, place, _word(item, token), ha="center", va="center", weight="bold", bbox=box)
        axes.text(0.12, place, name, style.SMALL, ha="right", va="center")
    for place, step in enumerate(path, 1):
        arrow = {
            "arrowstyle": "-|>",
            "color": "k",
            "shrinkA": 8,
            "shrinkB": 8,
            "lw": 0.5 + 2 * step.attention,
        }
        axes.annotate("", (0.24, place - 1), (0.24, place), arrowprops=arrow)
        words = f"head {head_name(step)}, attention {step.attention:.2f}, {step.baseline} baseline"
        axes.text(0.26, place - 0.5, words, va="center", size=7.5)
        others = steps[(steps["target"] == step.target) & (steps["source"] != step.source)]
        if len(others):
            listed = [
                f"{_word(item, o.source)} {o.attention:.2f}" for o in others[:_OTHER_SOURCES].itertuples()
            ]
            axes.text(
                0.37, place, wrapped(f"also drew on {', '.join(listed)}", 68, 1), style.SMALL, va="center"
            )
    label_rows(axes, [""] * len(tokens), pitch=_STEP)
    axes.set_xlim(0, 1)
    axes.set_axis_off()


def _word(item: pd.Series, token: int) -> str:
    return f"“{wrapped(shown(item['tokens'][token]), 14, 1)}”"
