"""The localizers side by side."""

from itertools import cycle

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from recallscope.report import style
from recallscope.report.dots import dots, grouped_dots, share_axis
from recallscope.report.drawing import count
from recallscope.report.groups import where
from recallscope.twohop.panels import PROMPTING_NAMES, as_share, by_model

_LOCALIZERS = {
    "integrated_gradients": ("integrated gradients (the paper's)", style.VERMILION),
    "contrast": ("contrast", style.BLUE),
    "mask": ("mask", style.GREEN),
    "direct": ("direct", style.ORANGE),
}
_BASELINES = {"activations": ("largest activations", style.GREY), "chance": ("chance", "#555555")}
_EFFECTS = {"held_out": "its held-back question", "two_hop": "its two-hop question"}


def _conditions(table: pd.DataFrame) -> style.Conditions:
    added = [name for name in table.localizer.unique() if name not in _LOCALIZERS | _BASELINES]
    colours = cycle([style.PURPLE, style.SKY, style.YELLOW])
    return _LOCALIZERS | {name: (name, next(colours)) for name in added} | _BASELINES


def effect_and_damage(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, effect: str) -> str:
        axes.axline((0, 0), slope=1, color=style.GREY, linewidth=0.8, linestyle=":")
        for key, (name, colour) in _conditions(table).items():
            x, y = (where(rows, localizer=key, measure=m).set_index("size") for m in ("others", effect))
            if y.estimate.notna().any():
                count(axes, y.n)
                axes.hlines(y.estimate, x.low, x.high, color=colour, alpha=0.3, linewidth=0.8)
                axes.vlines(x.estimate, y.low, y.high, color=colour, alpha=0.3, linewidth=0.8)
                axes.plot(x.estimate, y.estimate, marker="o", color=colour, label=name, clip_on=False)
                for size, at, up in zip(x.index, x.estimate, y.estimate, strict=True):
                    axes.annotate(
                        str(size), (at, up), (4, -7), textcoords="offset points", color=colour, size=7
                    )
        as_share(axes, "effect: the fact's own answers broken")
        most = where(rows, measure="others")[["estimate", "high"]].max(axis=None)
        axes.set(xlim=(0, min(1, max(0.2, 1.05 * most))), xlabel="damage: other facts broken")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        return f"{_EFFECTS[effect]}, n = {where(rows, measure=effect).n.max()}"

    return by_model(table, list(_EFFECTS), panel, width=4.2, height=3.2, unit="questions")


def planted_recall(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, measure: str) -> str:
        shares = {share: f"a fact in {100 * share:g}% of the neurons" for share in sorted(set(rows.share))}
        grouped_dots(axes, where(rows, measure=measure), "share", shares, "localizer", _conditions(table))
        share_axis(axes, "planted neurons found", where(table, measure=measure))
        return ""

    return by_model(table, ["recall"], panel, width=6, unit="facts")


def side_by_side(scores: pd.DataFrame, gaps: pd.DataFrame) -> Figure:
    """Each hop's Δ, and how much more the own neurons break than the closest control that was run."""
    control = "matched" if (gaps.control == "matched").any() else "random"
    broken = where(gaps, action="suppress", control=control).assign(panel="gap")
    broken[["estimate", "low", "high"]] *= 100
    table = pd.concat([scores.assign(panel=scores.hop, estimate=scores.delta), broken])

    def panel(axes: Axes, rows: pd.DataFrame, key: int | str) -> str:
        own = where(rows, panel=key)
        promptings = {each: name for each, name in PROMPTING_NAMES.items() if each in set(rows.prompting)}
        dots(axes, own, "prompting", promptings, "localizer", _conditions(table), shares=False)
        axes.set_xlabel(f"SR over {control}, points" if key == "gap" else "Δ of the KN score, %")
        return "both hops suppressed" if key == "gap" else f"hop {key}"

    return by_model(table, [1, 2, "gap"], panel)
