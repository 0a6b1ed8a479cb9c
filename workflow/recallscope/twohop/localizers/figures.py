"""The localizers side by side."""

from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.dots import MARKERS, grouped_dots, share_axis
from recallscope.report.drawing import count, span
from recallscope.report.groups import where
from recallscope.twohop.panels import PROMPTING_NAMES, as_share, by_model

_LOCALIZERS = {
    "integrated_gradients": ("integrated gradients (the paper's)", style.VERMILION),
    "contrast": ("contrast", style.BLUE),
    "mask": ("mask", style.GREEN),
    "direct": ("direct", style.ORANGE),
}
_BASELINES = {"activations": ("largest activations", style.GREY), "chance": ("chance", "#555555")}
_EFFECTS = {"held_out": "the fact's held-back question", "two_hop": "its two-hop question"}


def _conditions(table: pd.DataFrame) -> style.Conditions:
    added = [name for name in table.localizer.unique() if name not in _LOCALIZERS | _BASELINES]
    colours = cycle([style.PURPLE, style.SKY, style.YELLOW])
    return _LOCALIZERS | {name: (name, next(colours)) for name in added} | _BASELINES


def effect_and_damage(table: pd.DataFrame) -> Figure:
    markers = dict(zip(sorted(set(table["size"])), cycle(MARKERS)))

    def panel(axes: Axes, rows: pd.DataFrame, effect: str) -> str:
        axes.axline((0, 0), slope=1, color=style.GREY, linewidth=0.8, linestyle=":")
        for key, (name, colour) in _conditions(table).items():
            x, y = (where(rows, localizer=key, measure=m).set_index("size") for m in ("others", effect))
            if y.estimate.notna().any():
                count(axes, y.n)
                axes.hlines(y.estimate, x.low, x.high, color=colour, alpha=0.3, linewidth=0.8)
                axes.vlines(x.estimate, y.low, y.high, color=colour, alpha=0.3, linewidth=0.8)
                axes.plot(x.estimate, y.estimate, color=colour, label=name)
                for size, at, up in zip(x.index, x.estimate, y.estimate, strict=True):
                    axes.plot(at, up, markers[size], color=colour, clip_on=False)
        for size, marker in markers.items():
            axes.plot([], [], marker, color=style.BLACK, label=f"{size} neurons")
        as_share(axes, "effect: own answers broken")
        most = where(rows, measure="others")[["estimate", "high"]].max(axis=None)
        axes.set(xlim=(0, min(1, max(0.2, 1.05 * most))), xlabel="damage: other facts broken")
        axes.xaxis.set_major_formatter(style.percent)
        return f"{_EFFECTS[effect]} (n = {span(where(rows, measure=effect).n)})"

    return by_model(table, list(_EFFECTS), panel, height=2.7, unit="questions")


def planted_recall(table: pd.DataFrame) -> Figure:
    recalls = where(table, measure="recall")

    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        shares = {share: f"a fact in {100 * share:g}% of the neurons" for share in sorted(set(rows.share))}
        grouped_dots(axes, rows, "share", shares, "localizer", _conditions(table))
        share_axis(axes, "planted neurons found", recalls)
        return ""

    return by_model(recalls, [None], panel, width=6, unit="facts")


def side_by_side(scores: pd.DataFrame, gaps: pd.DataFrame) -> Figure:
    """Each hop's Δ, and how much more the own neurons break than the closest control that was run."""
    control = "matched" if (gaps.control == "matched").any() else "random"
    broken = where(gaps, action="suppress", control=control).assign(panel="gap")
    changes = scores.assign(estimate=scores.delta / 100, low=scores.low / 100, high=scores.high / 100)
    table = pd.concat([changes.assign(panel=scores.hop), broken])

    def panel(axes: Axes, rows: pd.DataFrame, key: int | str) -> str:
        own = where(rows, panel=key)
        grouped_dots(axes, own, "prompting", PROMPTING_NAMES, "localizer", _conditions(table), like=rows)
        axes.set_xlabel(f"SR less {control}" if key == "gap" else "change")
        return "both hops zeroed" if key == "gap" else f"hop {key}'s KN score"

    return by_model(table, [1, 2, "gap"], panel, sharey="row")
