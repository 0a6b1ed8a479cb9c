"""The key heads: where they are, whether they matter, where they look and what they write."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from recallscope.commonsense.tables import POSITIONS
from recallscope.commonsense.tracing.figures.layout import (
    ROLES,
    PanelRow,
    TracingTables,
    blank,
    head_name,
    shown,
)
from recallscope.report import style
from recallscope.report.dots import grouped_dots, share_axis
from recallscope.report.drawing import count, note
from recallscope.report.fonts import wrapped
from recallscope.report.maps import number_map
from recallscope.report.style import BLACK, BLUE, DIVERGING, GREY

_LISTED_HEADS, _MAPPED_HEADS, _MAPPED_TOKENS = 5, 10, 14
_COLOURED_ROLES = ("concept", "restated_concept", "question_end", "attribute")
_AT = {position: f"at the {position}" for position in ("concept", *POSITIONS)}


def patching(study: TracingTables, mode: str) -> Figure:
    """Figures 3e and 13, with the MLPs beside the heads on a scale of their own."""
    figure, rows = study.grid(2 * len(POSITIONS), height=2.9, sharey="row", width_ratios=[2, 1, 2, 1])
    for row in rows:
        for position, left, right in zip(POSITIONS, row.axes[::2], row.axes[1::2], strict=True):
            heads, mlps = (
                row.table("heads", position=position, mode=mode, component=c) for c in ("head", "mlp")
            )
            row.title(left, f"heads {_AT[position]}\n", heads["n"].max())
            row.title(right, "MLPs there")
            if heads["score"].notna().any():
                _draw_heads(left, heads)
                _draw_mlps(right, mlps)
            else:
                blank(left)
                blank(right)
        row.axes[0].set_ylabel("layer")
    return figure


def _draw_heads(axes: Axes, heads: pd.DataFrame) -> None:
    scores = heads.pivot(index="layer", columns="head", values="score").to_numpy()
    reach = np.nanmax(np.abs(scores)) or 1
    image = axes.imshow(
        scores, DIVERGING, vmin=-reach, vmax=reach, aspect="auto", origin="lower", interpolation="none"
    )
    below = axes.inset_axes((0, -0.23, 1, 0.04))
    bar = axes.figure.colorbar(image, below, orientation="horizontal", label="change in the logit")
    bar.set_ticks(
        [-reach, 0, reach], labels=[style.percent(float(f"{end:.2g}")) for end in (-reach, 0, reach)]
    )
    for key in heads[heads["key"]].itertuples():
        axes.add_patch(Rectangle((key.head - 0.5, key.layer - 0.5), 1, 1, fill=False, ec=BLACK, lw=0.7))
    axes.set_xlabel("head", labelpad=1)
    axes.grid(False)
    style.whole_ticks(axes.xaxis, axes.yaxis)


def _draw_mlps(axes: Axes, mlps: pd.DataFrame) -> None:
    axes.hlines(mlps["layer"], mlps["low"], mlps["high"], color=BLUE, linewidth=0.9)
    axes.plot(mlps["score"], mlps["layer"], "o", color=BLUE, markersize=2.5)
    style.zero_line(axes)
    axes.set(xlabel="change in\nthe logit, %", ylim=(-0.5, mlps["layer"].max() + 0.5), xmargin=0.1)
    axes.locator_params("x", nbins=2)
    axes.xaxis.set_major_formatter(style.bare_percent)


def knockout(study: TracingTables) -> Figure:
    measures = {"logit_change": "change in the logit", "flipped": "predictions changed"}
    heads = {"key": ("key heads", BLUE), "random": ("random heads, same layers", GREY)}
    figure, rows = study.grid(len(measures), frame=0.65, sharey="row")
    for row in rows:
        for axes, (measure, name) in zip(row.axes, measures.items(), strict=True):
            grouped_dots(axes, row.table("knockout", measure=measure), "position", _AT, "heads", heads)
            axes.set_xlabel(name)
        row.axes[1].set_xlim(-0.04, 1.04)
    return figure


def attention(study: TracingTables) -> Figure:
    """Figures 3d and 6, on average."""
    figure, rows = study.grid(len(POSITIONS), frame=1.05)
    for row in rows:
        for axes, position in zip(row.axes, POSITIONS, strict=True):
            table = _strongest(axes, row.table("head_attention", position=position))
            row.title(axes, _AT[position], table["n"].max())
            weights = table.pivot(index="source", columns="rank", values="attention")
            weights = weights.loc[[role for role in ROLES if role in weights.index]]
            _attention_map(axes, weights.rename(lambda role: ROLES[role][0]), table.drop_duplicates("rank"))
    return figure


def attention_example(study: TracingTables) -> Figure:
    """Figures 3d and 6, for the first item that did not choose the heads."""
    figure, rows = study.grid(len(POSITIONS), frame=1.05)
    for row in rows:
        for axes, position in zip(row.axes, POSITIONS, strict=True):
            views = row.table("head_views", position=position)
            row.title(axes, _AT[position])
            if views.empty:
                blank(axes)
                continue
            views = _strongest(axes, views[views["item_id"] == views["item_id"].iloc[0]])
            item = row.table("traced", item_id=views["item_id"].iloc[0]).iloc[0]
            weights = pd.DataFrame(list(views["attention"])).T
            places = sorted(weights.max(axis=1).nlargest(_MAPPED_TOKENS).index)
            names = [wrapped(shown(item["tokens"][place]), 14, 1) for place in places]
            _attention_map(axes, weights.loc[places].set_axis(names), views)
            for label, place in zip(axes.get_yticklabels(), places, strict=True):
                if (role := item["roles"][place]) in _COLOURED_ROLES:
                    label.set(color=ROLES[role][1], weight="bold")
            count(axes, [1])
    return figure


def _strongest(axes: Axes, heads: pd.DataFrame) -> pd.DataFrame:
    if (heads["rank"] > _MAPPED_HEADS).any():
        note(axes, f"Only the {_MAPPED_HEADS} strongest key heads are drawn.")
    return heads[heads["rank"] <= _MAPPED_HEADS].sort_values("rank")


def _attention_map(axes: Axes, weights: pd.DataFrame, heads: pd.DataFrame) -> None:
    if weights.empty:
        blank(axes)
        return
    number_map(
        axes, 100 * weights.set_axis(list(map(head_name, heads.itertuples())), axis=1), "{:.0f}", 5, 100
    )
    axes.set_xlabel("key head (layer.head)")


def projections(study: TracingTables) -> Figure:
    """Figures 5b and 8b, and the tables of A.9."""
    figure, rows = study.grid(2, frame=0.8, sharey="row", width_ratios=[1, 2.7])
    for row in rows:
        shares, words = row.axes
        table = _listed_heads(row)
        if table.empty:
            blank(shares)
            blank(words)
            continue
        names = {key: (name, BLUE) for key, name in zip(table["key"], table["name"], strict=True)}
        drawn = grouped_dots(shares, table, "position", _AT, "key", names, "related")
        share_axis(shares, "related tokens", table, "related")
        words.set_axis_off()
        for place, head in drawn.items():
            words.text(0, place, wrapped(head["words"], 62, 1), va="center", size=7.5, in_layout=False)
        row.title(words, "the head's top tokens")
    return figure


def _listed_heads(row: PanelRow) -> pd.DataFrame:
    """With each row's label and tokens. Where heads are split by the answer, that stands in for the whole."""
    table = row.table("head_projections")
    table = table[(table["rank"] <= _LISTED_HEADS) & (table["n"] > 0)].sort_values("rank", kind="stable")
    split = table["answer"] != "any"
    table = table[split | ~table["position"].isin(table.loc[split, "position"])]
    anchors, names, words = row.table("anchors").set_index("item_id"), [], []
    for head in table.itertuples():
        if head.answer == "any":
            anchor = anchors.loc[head.example, "concept" if head.position == "concept" else "attribute"]
            names.append(f"head {head_name(head)}")
            words.append(f"{wrapped(anchor, 16, 1)} → {' · '.join(map(shown, head.example_tokens))}")
        else:
            names.append(f"head {head_name(head)}, said {head.answer}")
            words.append(" · ".join(map(shown, head.common_tokens)))
    return table.assign(key=range(len(table)), name=names, words=words)
