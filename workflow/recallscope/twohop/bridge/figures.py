"""The paths' shares, the maps, and the layers."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.dots import dots, label_rows, whole_share_axis
from recallscope.report.drawing import count, note, span
from recallscope.report.fonts import wrapped
from recallscope.report.groups import where
from recallscope.twohop.panels import PROMPTING_NAMES, by_model

_PATHS = {
    "bridge_alone": "the bridge alone",
    "placebo": "placebo",
    "bridge": "the bridge's direction",
    "answer": "the answer's direction",
}
_TESTED = {"bridge_alone": (_PATHS["bridge_alone"], style.BLUE), "placebo": ("placebo", style.GREY)}
_ANSWERS = {
    "all": ("all answers", style.BLACK),
    "right": ("right answers", style.GREEN),
    "wrong": ("wrong answers", style.VERMILION),
}
_SITES = {
    "subject": ("edited from the subject on", style.BLUE),
    "last": ("edited at the last token", style.VERMILION),
}
_POSITIONS = {
    "subject": ("read at the subject", style.SKY),
    "description": ("read at the description's end", style.PURPLE),
    "last": ("read at the last token", style.ORANGE),
}
_ROLES = {
    "subject": "subject",
    "subject_last": "subject's last token",
    "description": "rest of the description",
    "question": "rest of the question",
    "template": "template",
    "last": "last token",
}
_CLASSES = {"TF": "hop 1 only (TF)", "FT": "hop 2 only (FT)", "FF": "neither (FF)"}
_SHARE = "share of the subject's effect"
_MOST_GROUPS, _SIDE_BY_SIDE = 12, 3


def paths(groups: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, site: str) -> str:
        rows = where(rows, site=site)
        dots(axes, rows, "path", _PATHS, "group", _ANSWERS, "share")
        axes.yaxis.get_major_ticks()[0].label1.set_fontweight("bold")
        axes.set_xlabel(_SHARE)
        sizes = where(rows, path="bridge_alone").set_index("group").n
        counts = ", ".join(f"{sizes.get(key, 0):,} {key}" for key in ("right", "wrong"))
        return f"{_SITES[site][0]}\n({counts})"

    shown = groups[groups.split.isin(["all", "answer"])]
    figure = by_model(shown, list(_SITES), panel, height=2.1, sharex=True, sharey=True)
    count(figure.axes[0], where(shown, split="all", path="bridge_alone").clusters, "bridges")
    return figure


def by_group(groups: pd.DataFrame, splits: Mapping[str, Sequence[str]]) -> Figure:
    """The models side by side. `splits` has each heading, and the splits whose groups stand under it."""
    table = where(groups[groups.path.isin(_TESTED)], site="subject")
    table = table.assign(row=table.split + ": " + table.group)
    table = table[table.row != "class: TT"]  # the split by shortcut has the same row
    every = list(table.model.unique())
    lines = [every[start : start + _SIDE_BY_SIDE] for start in range(0, len(every), _SIDE_BY_SIDE)]
    columns = len(lines[0]) if lines else 1
    figure, grid = style.panels(len(lines), columns, width=4.4, unit="chains", sharex=True, sharey=True)
    order: dict[str, str] = {}
    for heading, own in splits.items():
        tested = where(table[table.split.isin(own)], path="bridge_alone")
        order |= {heading: heading} | _largest_groups(grid[0, 0], tested)
    for line, models in zip(grid, lines, strict=False):
        for axes, model in zip(line, models, strict=False):
            rows = where(table[table.row.isin(order)], model=model)
            dots(axes, rows, "row", order, "path", _TESTED, "share", counts=True, headings=splits)
            axes.set_xlabel(_SHARE if columns < _SIDE_BY_SIDE else "share of the\nsubject's effect")
            axes.tick_params(labelbottom=True)
            axes.set_title(wrapped(model, 66 // columns, 3), weight="bold" if columns == 1 else "normal")
        for axes in line[len(models) :]:
            axes.set_axis_off()
        if len(lines) > 1:
            style.heading(line, ", ".join(models))
    if not lines:
        style.say_empty(grid[0, 0])
    style.fit_height(figure)
    style.legend(figure)
    return figure


def _largest_groups(axes: Axes, tested: pd.DataFrame) -> dict[str, str]:
    """Their labels by their rows, with the largest share first."""
    every = tested.groupby(["row", "split", "group"], as_index=False).agg(
        n=("n", "sum"), clusters=("clusters", "max"), share=("share", "mean")
    )
    largest = every.nlargest(_MOST_GROUPS, ["clusters", "n"])
    if len(largest) < len(every):
        note(axes, f"Only the {_MOST_GROUPS} groups with most bridges are drawn; the table has all.")
    return {
        row.row: _CLASSES[row.group] if row.split == "class" else row.group
        for row in largest.sort_values(["split", "share"], ascending=False).itertuples()
    }


def maps(mean: pd.DataFrame, example: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, single: bool) -> str:
        if single:
            cells = example[example.model.isin(rows.model)].sort_values("position")
            cells = cells.assign(share=cells.effect / cells.total)
            grid = cells.pivot(index="position", columns="layer", values="share")
            tokens = cells.drop_duplicates("position").token
            labels = [wrapped(token.replace("\n", "↵").strip() or "␣", 20, 1) for token in tokens]
        else:
            grid = rows.pivot(index="role", columns="layer", values="share").reindex(list(_ROLES))
            grid = grid.dropna(how="all")
            labels = [_ROLES[role] for role in grid.index]
        shares = grid.to_numpy(float)
        image = axes.imshow(shares, style.DIVERGING, aspect="auto", interpolation="nearest", vmin=-1, vmax=1)
        label_rows(axes, labels, pitch=0.135)
        axes.set_xlabel("layer")
        axes.grid(False)
        style.whole_ticks(axes.xaxis)
        if single:
            return "one chain"
        count(axes, [rows.n.max()])
        bar = axes.figure.colorbar(image, ax=axes, label=_SHARE)
        bar.set_ticks([-1, 0, 1], labels=list(map(style.percent, (-1, 0, 1))))
        return f"mean (n = {rows.n.max():,})"

    return by_model(mean, [True, False], panel, height=2.3)


def layers(readout: pd.DataFrame, scan: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, used: bool) -> str:
        axes.set_xlabel("layer")
        style.whole_ticks(axes.xaxis)
        axes.axhline(0, color="dimgrey", linewidth=0.8)
        if not used:
            style.curves(axes, rows, "layer", "position", _POSITIONS)
            axes.set_ylabel("read-out beyond\nits placebo (nats)")
            return f"where the bridge appears (n = {span(rows.n)})"
        rows = scan[scan.model.isin(rows.model)]
        middles = rows.assign(layer=(rows.first_layer + rows.last_layer) / 2)
        style.curves(axes, middles, "layer", "site", _SITES, "share", marker="o", markersize=3.5)
        axes.set_ylabel("share of the\nsubject's effect")
        axes.locator_params("y", steps=[1, 2, 5, 10])
        axes.yaxis.set_major_formatter(style.percent)
        return f"where it is used (n = {span(rows.n)})"

    return by_model(where(readout, of="beyond_placebo"), [False, True], panel, height=2.1, sharex="row")


def states(table: pd.DataFrame) -> Figure:
    names = {"absent": "absent", "unused": "present, unused", "used": "used", "unknown": "cannot tell"}

    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        dots(axes, rows, "state", names, "answers", _ANSWERS, "rate")
        whole_share_axis(axes, "share of the answers")
        return ", ".join(f"{n:,} {key}" for key, n in rows.groupby("answers").n.max().items())

    return by_model(table, [None], panel, height=1.8)


def rewrites(table: pd.DataFrame) -> Figure:
    outcomes = {"follows": "the donor's answer", "keeps": "its own answer", "other": "something else"}
    places = {
        "bridge": ("written over the bridge", style.BLUE),
        "other_word": ("written over another word", style.GREY),
    }

    def panel(axes: Axes, rows: pd.DataFrame, prompting: str) -> str:
        rows = where(rows, prompting=prompting)
        dots(axes, rows, "outcome", outcomes, "rewritten", places, "rate")
        whole_share_axis(axes, "share of the replies")
        return f"{PROMPTING_NAMES[prompting]} (n = {span(rows.n)})"

    why_empty = "no chain of thought was rewritten (n = 0); twohop.bridge.rewritten chooses the promptings"
    return by_model(table, list(table.prompting.unique()), panel, why_empty, height=1.6, sharey="row")
