"""ER and SR beside their controls."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.dots import grouped_dots, share_axis
from recallscope.report.drawing import span
from recallscope.report.groups import where
from recallscope.twohop.layouts import promptings_in
from recallscope.twohop.panels import NEURONS, PROMPTING_NAMES, PROMPTINGS, as_share, by_model

_ACTIONS = {"enhance": "wrong answers put right (ER)", "suppress": "right answers broken (SR)"}


def _flips(table: pd.DataFrame, factor: float) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, action: str) -> str:
        own = where(rows, action=action)
        grouped_dots(axes, own, "prompting", PROMPTING_NAMES, "neurons", NEURONS, "rate", like=rows)
        share_axis(axes, _ACTIONS[action], table, "rate")
        return f"enhanced: neurons × {factor:g}" if action == "enhance" else "suppressed: neurons × 0"

    return by_model(table, list(_ACTIONS), panel, sharey="row")


def interventions(table: pd.DataFrame, factor: float) -> Figure:
    papers = table.neurons.isin(["hop1", "hop2", "both", "random"]) & table.factor.isin([0, factor])
    return _flips(table[papers], factor)


def controls(table: pd.DataFrame, factor: float) -> Figure:
    conditions = table.groupby("prompting").neurons.transform("nunique")
    main = table.factor.isin([0, factor]) | (table.neurons == "unchanged")
    return _flips(table[(conditions == conditions.max()) & main], factor)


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
        as_share(axes, "put right (ER)")
        axes.set_xticks(factors := sorted(set(own.factor)), [f"{factor:g}" for factor in factors])
        axes.set_xlabel("factor")
        return f"{PROMPTINGS[prompting][0]} (n = {span(own.n)})"

    return by_model(enhanced, promptings_in(enhanced), panel, width=3, height=1.9)


def fact_checks(table: pd.DataFrame) -> Figure:
    headings = {
        "held_out suppress": "held-back question, zeroing",
        "unrelated enhance": "unrelated facts, enhancing",
        "unrelated suppress": "unrelated facts, zeroing",
    }

    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        rows = rows.assign(check=rows.asked + " " + rows.action)
        grouped_dots(axes, rows, "check", headings, "neurons", NEURONS, "rate")
        share_axis(axes, "single-hop answers broken", table, "rate")
        return ""

    return by_model(table, [None], panel, width=4.4, unit="questions")
