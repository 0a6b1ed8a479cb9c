"""Back-traces as arcs over a text, or over the roles in it."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from recallscope.commonsense.tracing.figures.layout import ROLES, TracingTables, blank, shown

_RAREST_EDGE = 0.25


def average(study: TracingTables) -> Figure:
    figure, rows = study.grid(1, width=7.5, height=3)
    for row in rows:
        edges, (axes,) = row.table("backtrace"), row.axes
        row.title(axes, "share of the items with each step back", edges["n"].max())
        edges = edges[(edges["share"] >= _RAREST_EDGE) & (edges["target"] != edges["source"])]
        edges = edges[~edges["source"].isin(["template", "demonstrations"])]
        if edges.empty:
            blank(axes, "no frequent step" if len(row.table("backtrace")) else "no observations (n = 0)")
            continue
        roles = [role for role in ROLES if role in {*edges["target"], *edges["source"]}]
        _line_up(axes, [ROLES[role][0] for role in roles], roles, rotation=20, size=9)
        for edge in edges.itertuples():
            ends, colour = (roles.index(edge.target), roles.index(edge.source)), ROLES[edge.target][1]
            top = _arc(axes, *ends, len(roles), colour, edge.share)
            box = {"facecolor": "white", "pad": 0.5, "linewidth": 0, "alpha": 0.8}
            axes.text(sum(ends) / 2, top, f"{edge.share:.0%}", ha="center", va="center", fontsize=7, bbox=box)
    return figure


def example(study: TracingTables) -> Figure:
    """The first item whose trace reaches the concept, or else the first item."""
    figure, rows = study.grid(1, width=10, height=3)
    for row in rows:
        edges, (axes,) = row.table("edges"), row.axes
        row.title(axes, "one item")
        edges = edges[edges["source"] >= 0]
        if edges.empty:
            blank(axes)
            continue
        item_id = [*edges.loc[edges["source_role"] == "concept", "item_id"], edges["item_id"].iloc[0]][0]
        item = row.table("traced", item_id=item_id).iloc[0]
        count = len(item["tokens"])
        _line_up(axes, list(map(shown, item["tokens"])), list(item["roles"]), 90, min(9, 680 / count))
        steps = (
            edges[edges["item_id"] == item_id].groupby(["target", "source", "target_role"])["attention"].max()
        )
        for (target, source, role), attention in steps.items():
            _arc(axes, target, source, count, ROLES[role][1], attention / 2)
    return figure


def _line_up(axes: Axes, labels: list[str], roles: list[str], rotation: float, size: float) -> None:
    axes.set(xlim=(-0.7, len(labels) - 0.3), ylim=(0, 1.05), yticks=[])
    axes.set_xticks(range(len(labels)), labels, rotation=rotation, fontsize=size)
    for label, role in zip(axes.get_xticklabels(), roles, strict=True):
        label.set_color(ROLES[role][1])
    axes.grid(False)
    axes.spines[["left", "top", "right"]].set_visible(False)


def _arc(axes: Axes, start: int, end: int, places: int, colour: str, strength: float) -> float:
    """Draws an arrow, and returns its height. Arrows that point right are lower, so both directions show."""
    top = float((abs(start - end) / places) ** 0.7) * (1 if end < start else 0.7)
    points = [(start, 0), (start, top * 4 / 3), (end, top * 4 / 3), (end, 0)]
    path = Path(points, [Path.MOVETO, *[Path.CURVE4] * 3])
    style = {"color": colour, "linewidth": 0.3 + 3 * strength, "alpha": 0.7, "mutation_scale": 9}
    axes.add_patch(FancyArrowPatch(path=path, arrowstyle="-|>", **style))  # type: ignore[arg-type]
    return top
