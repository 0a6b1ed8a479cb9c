"""The paths' shares, the maps, and the layers."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from recallscope.report import style
from recallscope.report.dots import dots
from recallscope.report.drawing import count
from recallscope.report.groups import where
from recallscope.twohop.bridge.summary import ROLES
from recallscope.twohop.panels import PROMPTINGS, by_model

_PATHS = {
    "bridge": ("the bridge", style.SKY),
    "answer": ("the answer", style.GREEN),
    "bridge_alone": ("the bridge alone", style.BLUE),
    "placebo": ("placebo", style.GREY),
}
_TESTED = {path: _PATHS[path] for path in ("bridge_alone", "placebo")}
_ANSWERS = {"all": ("all", style.BLACK), "right": ("right", style.GREEN), "wrong": ("wrong", style.VERMILION)}
_SITES = {"subject": ("from the subject on", style.BLUE), "last": ("at the last token", style.VERMILION)}
_POSITIONS = {
    "subject": ("at the subject", style.SKY),
    "description": ("at the description's end", style.PURPLE),
    "last": _SITES["last"],
}
_ROLE_NAMES = (
    *("subject", "subject's last token", "rest of the description"),
    *("rest of the question", "template", "last token"),
)
_SHARE = "share of the subject's effect"
_FEWEST_BRIDGES, _MOST_GROUPS = 4, 14


def paths(groups: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, site: str) -> str:
        rows = where(rows, site=site)
        answers = {key: (f"{name} answers", colour) for key, (name, colour) in _ANSWERS.items()}
        dots(axes, rows, "path", {key: name for key, (name, _) in _PATHS.items()}, "group", answers, "share")
        axes.set_xlabel(_SHARE)
        sizes = where(rows, path="bridge_alone").set_index("group").n
        counts = ", ".join(f"{sizes.get(key, 0)} {key}" for key in ("right", "wrong"))
        return f"{_SITES[site][0]} ({counts})"

    shown = groups[groups.split.isin(["all", "answer"])]
    return by_model(shown, list(_SITES), panel, height=2.4, sharex=True, sharey=True)


def by_group(groups: pd.DataFrame, splits: dict[str, list[str]]) -> Figure:
    """`splits` names each column of panels, and what it shows."""

    def panel(axes: Axes, rows: pd.DataFrame, title: str) -> str:
        rows = rows[rows.split.isin(splits[title]) & (rows.site == "subject")]
        tested = where(rows, path="bridge_alone")
        largest = tested[tested.clusters >= min(_FEWEST_BRIDGES, tested.clusters.max())]
        largest = largest.nlargest(_MOST_GROUPS, "n").sort_values(["split", "share"], ascending=False)
        names = {
            r.group: f"{style.drawable(style.shortened(r.group, 48))} ({r.n})" for r in largest.itertuples()
        }
        dots(axes, rows[rows.group.isin(names)], "group", names, "path", _TESTED, "share")
        axes.set_xlabel(_SHARE)
        return title

    return by_model(groups, list(splits), panel, width=5.2, height=3.6)


def maps(mean: pd.DataFrame, example: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, single: bool) -> str:
        if single:
            rows = example[example.model.isin(rows.model)]
            grid = rows.assign(share=rows.effect / rows.total).pivot(index="position", columns="layer")[
                "share"
            ]
            tokens = rows.drop_duplicates("position").token.str.replace("\n", "\\n")
            labels = [style.drawable(token) for token in tokens]
        else:
            grid = rows.pivot(index="role", columns="layer", values="share").reindex(ROLES).dropna(how="all")
            labels = [dict(zip(ROLES, _ROLE_NAMES, strict=True))[role] for role in grid.index]
        image = axes.imshow(grid.to_numpy(float), style.DIVERGING, aspect="auto", vmin=-1, vmax=1)
        axes.set_yticks(range(len(grid)), labels)
        axes.set_xlabel("layer")
        axes.grid(False)
        style.whole_ticks(axes.xaxis)
        if not single:
            count(axes, [rows.n.max()])
            axes.figure.colorbar(image, ax=axes, label=_SHARE, format=PercentFormatter(1))
        return "one chain" if single else f"mean of {rows.n.max()} chains"

    return by_model(mean, [True, False], panel, width=4.6, height=3.4)


def layers(readout: pd.DataFrame, scan: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, used: bool) -> str:
        axes.set_xlabel("layer")
        style.whole_ticks(axes.xaxis)
        axes.axhline(0, color="dimgrey", linewidth=0.8)
        if not used:
            style.curves(axes, rows, "layer", "position", _POSITIONS)
            axes.set_ylabel("read-out beyond its placebo, nats")
            return f"where the bridge appears (n = {rows.n.max()})"
        rows = scan[scan.model.isin(rows.model)]
        middles = rows.assign(layer=(rows.first_layer + rows.last_layer) / 2)
        style.curves(axes, middles, "layer", "site", _SITES, "share", marker="o", markersize=3.5)
        axes.set_ylabel(_SHARE)
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        return f"where it is used (n = {rows.n.max()})"

    return by_model(where(readout, of="beyond_placebo"), [False, True], panel, sharex="row")


def states(table: pd.DataFrame) -> Figure:
    names = {"absent": "absent", "unused": "present, unused", "used": "used", "unknown": "cannot tell"}

    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        answers = {key: (f"{key} answers", _ANSWERS[key][1]) for key in ("right", "wrong")}
        dots(axes, rows, "state", names, "answers", answers, "rate")
        axes.set(xlim=(0, 1), xlabel="share of the answers")
        return ", ".join(f"{n} {key}" for key, n in rows.groupby("answers").n.max().items())

    return by_model(table, [None], panel, width=4.8, height=2.2)


def rewrites(table: pd.DataFrame) -> Figure:
    outcomes = {"follows": "the donor's answer", "keeps": "its own answer", "other": "something else"}
    places = {"bridge": ("over the bridge", style.BLUE), "other_word": ("over another word", style.GREY)}

    def panel(axes: Axes, rows: pd.DataFrame, prompting: str) -> str:
        rows = where(rows, prompting=prompting)
        dots(axes, rows, "outcome", outcomes, "rewritten", places, "rate")
        axes.set(xlim=(0, 1), xlabel="share of the replies")
        return f"{PROMPTINGS[prompting][0]} (n = {max(where(rows, rewritten='bridge').n, default=0)})"

    return by_model(table, list(table.prompting.unique()), panel, width=4.8, height=2.2)
