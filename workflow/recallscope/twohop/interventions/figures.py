"""ER and SR beside their controls."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.groups import where
from recallscope.twohop.layouts import promptings_in
from recallscope.twohop.panels import BY_PROMPTING, NEURONS, PROMPTINGS, as_share, by_model

_ACTIONS = {"enhance": "wrong answers put right (ER)", "suppress": "right answers broken (SR)"}


def _flips(table: pd.DataFrame, titles: dict[str, str], **size: float) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, action: str) -> str:
        style.bars(axes, where(rows, action=action), "prompting", BY_PROMPTING, "neurons", NEURONS, "rate")
        as_share(axes, _ACTIONS[action])
        return titles[action]

    return by_model(table, list(_ACTIONS), panel, **size)


def interventions(table: pd.DataFrame, factor: float) -> Figure:
    papers = table.neurons.isin(["hop1", "hop2", "both", "random"]) & table.factor.isin([0, factor])
    return _flips(table[papers], {"enhance": f"neurons × {factor:g}", "suppress": "neurons × 0"})


def controls(table: pd.DataFrame, factor: float) -> Figure:
    conditions = table.groupby("prompting").neurons.transform("nunique")
    fullest = table[(conditions == conditions.max()) & table.factor.isin([0, 1, factor])]
    return _flips(
        fullest, {action: action for action in _ACTIONS}, width=2.8 + 1.6 * fullest.prompting.nunique()
    )


def doses(table: pd.DataFrame) -> Figure:
    enhanced = where(table, action="enhance")
    enhanced = enhanced[enhanced.neurons.isin(["both", "random", "unchanged"])].replace(
        {"neurons": {"unchanged": "both"}}
    )
    counts = enhanced.groupby("prompting").factor.transform("nunique")
    enhanced = enhanced[counts == counts.max()]

    def panel(axes: Axes, rows: pd.DataFrame, prompting: str) -> str:
        own = where(rows, prompting=prompting)
        style.curves(axes, own, "factor", "neurons", NEURONS, "rate", marker="o")
        as_share(axes, _ACTIONS["enhance"])
        axes.set(xlabel="factor", xticks=sorted(set(own.factor)))
        return f"{PROMPTINGS[prompting][0]}, n = {own.n.max()}"

    return by_model(enhanced, promptings_in(enhanced), panel)


def fact_checks(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, asked: str) -> str:
        order = {"enhance": "enhanced", "suppress": "suppressed"}
        style.bars(axes, where(rows, asked=asked), "action", order, "neurons", NEURONS, "rate")
        as_share(axes, "single-hop answers broken")
        return {"held_out": "the fact's held-back question", "unrelated": "unrelated facts"}[asked]

    return by_model(table, ["held_out", "unrelated"], panel)
