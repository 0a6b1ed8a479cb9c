"""The two-hop study's rates and scores, a row of panels for each model."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from recallscope.report.figures import style
from recallscope.report.groups import where

PROMPTINGS = {
    "no_cot": ("no CoT", style.GREY),
    "zero_shot": ("zero-shot CoT", style.SKY),
    "few_shot": ("few-shot CoT", style.BLUE),
}
NEURONS = {
    "hop1": ("hop 1", style.ORANGE),
    "hop2": ("hop 2", style.GREEN),
    "both": ("both hops", style.VERMILION),
    "own": ("the fact's own", "#882255"),
    "specific": ("both, less the widely shared", "#F0A878"),
    "random": ("random", "#555555"),
    "matched": ("matched in layer and activation", style.PURPLE),
    "same_relation": ("another fact's, same relation", "#332288"),
    "same_answer": ("another fact's, same answer", "#99DDBB"),
    "logit_bias": ("hop 2's direct path, as a logit bias", style.YELLOW),
    "unchanged": ("factor 1", "#CCCCCC"),
}
_HOPS = {1: NEURONS["hop1"], 2: NEURONS["hop2"]}
_BY_PROMPTING = {
    key: name.replace(" CoT", "\nCoT") if "shot" in name else name for key, (name, _) in PROMPTINGS.items()
}
_CLASSES = {
    "TT": ("both hops recalled (TT)", NEURONS["both"][1]),
    "TF": ("hop 1 only (TF)", NEURONS["hop1"][1]),
    "FT": ("hop 2 only (FT)", NEURONS["hop2"][1]),
    "FF": ("neither (FF)", "#555555"),
}
_ERRORS = {
    "bridge": "the\nbridge",
    "same_type": "same type\nof thing",
    "no_answer": "no\nanswer",
    "other": "other",
    "collapsed": "collapsed",
    "cut_off": "cut off",
}
_ACTIONS = {"enhance": "wrong answers put right (ER)", "suppress": "right answers broken (SR)"}
Panel = Callable[[Axes, pd.DataFrame, Any], str]
"""Draws one model's rows for one column of panels, and returns the panel's title."""


def _by_model(table: pd.DataFrame, columns: Sequence[Any], panel: Panel, **size: Any) -> Figure:
    models = list(table.model.unique())
    figure, grid = style.panels(len(models), len(columns), **size)
    for row, model in zip(grid, models, strict=False):
        for axes, column in zip(row, columns, strict=True):
            style.title(
                axes, "\n".join(filter(None, [model, panel(axes, where(table, model=model), column)]))
            )
    style.legend(figure)
    return figure


def _as_share(axes: Axes, label: str) -> None:
    axes.set(ylim=(0, 1), ylabel=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1))


def _present(table: pd.DataFrame) -> Iterator[str]:
    return (prompting for prompting in PROMPTINGS if (table.prompting == prompting).any())


def accuracy(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        order = {"all": "all chains", "unguessable": "those that cannot\nbe guessed"}
        style.bars(axes, rows, "chains", order, "prompting", PROMPTINGS, "rate")
        _as_share(axes, "two-hop accuracy")
        return ""

    return _by_model(table, [None], panel, width=4.2)


def kn_scores(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        style.bars(axes, rows, "prompting", _BY_PROMPTING, "hop", _HOPS, "delta")
        axes.axhline(0, color=style.BLACK, linewidth=0.8)
        axes.set_ylabel("KN score, % change from single-hop")
        return ""

    return _by_model(table, [None], panel)


def score_sensitivity(table: pd.DataFrame, position: str, neuron: str) -> Figure:
    choice = table.neurons.where(
        table.neurons != "own", table.neuron.where(table.neuron != neuron, table.position)
    )
    order = {
        name: name.replace("_", " ") + (" (used)" if name == position else "") for name in choice.unique()
    }

    def panel(axes: Axes, rows: pd.DataFrame, hop: int) -> str:
        style.bars(
            axes, where(rows, hop=hop), "choice", order, "prompting", PROMPTINGS, "delta", counts=False
        )
        bottom, top = axes.get_ylim()
        axes.set_ylim(max(bottom, -150), min(top, 150))
        axes.tick_params("x", labelrotation=90)
        axes.set_ylabel("% change from single-hop")
        return f"hop {hop}"

    return _by_model(table.assign(choice=choice), [1, 2], panel, width=5, height=3.8)


def errors(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        style.bars(axes, rows, "kind", _ERRORS, "prompting", PROMPTINGS, "rate")
        _as_share(axes, "share of replies that are not right")
        return ""

    return _by_model(table, [None], panel, width=5.6)


def interventions(table: pd.DataFrame, factor: float) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, action: str) -> str:
        style.bars(axes, where(rows, action=action), "prompting", _BY_PROMPTING, "neurons", NEURONS, "rate")
        _as_share(axes, _ACTIONS[action])
        return f"neurons × {factor if action == 'enhance' else 0:g}"

    papers = table.neurons.isin(["hop1", "hop2", "both", "random"]) & table.factor.isin([0, factor])
    return _by_model(table[papers], list(_ACTIONS), panel)


def controls(table: pd.DataFrame, factor: float) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, action: str) -> str:
        style.bars(axes, where(rows, action=action), "prompting", _BY_PROMPTING, "neurons", NEURONS, "rate")
        _as_share(axes, _ACTIONS[action])
        return action

    conditions = table.groupby("prompting").neurons.transform("nunique")
    fullest = table[(conditions == conditions.max()) & table.factor.isin([0, 1, factor])]
    return _by_model(fullest, list(_ACTIONS), panel, width=2.8 + 1.6 * fullest.prompting.nunique())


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
        _as_share(axes, _ACTIONS["enhance"])
        axes.set(xlabel="factor", xticks=sorted(set(own.factor)))
        return f"{PROMPTINGS[prompting][0]}, n = {own.n.max()}"

    return _by_model(enhanced, list(_present(enhanced)), panel)


def fact_checks(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, asked: str) -> str:
        order = {"enhance": "enhanced", "suppress": "suppressed"}
        style.bars(axes, where(rows, asked=asked), "action", order, "neurons", NEURONS, "rate")
        _as_share(axes, "single-hop answers broken")
        return {"held_out": "the fact's held-back question", "unrelated": "unrelated facts"}[asked]

    return _by_model(table, ["held_out", "unrelated"], panel)


def shortcuts(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, _: None) -> str:
        style.bars(axes, rows, "prompting", _BY_PROMPTING, "recalled", _CLASSES, "rate")
        _as_share(axes, "share of right answers")
        return f"τ = {rows.tau.iloc[0]:g}"

    return _by_model(table, [None], panel, width=4.8)


def recall_nulls(table: pd.DataFrame, position: str) -> Figure:
    measures = {
        "question": ("in the question", NEURONS["own"][1]),
        "null": ("about another subject (null)", style.GREY),
        "beyond_null": ("in the question and in no null", style.SKY),
    }

    def panel(axes: Axes, rows: pd.DataFrame, hop: int) -> str:
        style.bars(axes, where(rows, hop=hop), "prompting", _BY_PROMPTING, "measure", measures)
        _as_share(axes, "share that passes τ")
        return f"hop {hop}"

    return _by_model(where(table, position=position, answers="right"), [1, 2], panel, width=4)


def shortcut_sensitivity(table: pd.DataFrame) -> Figure:
    def panel(axes: Axes, rows: pd.DataFrame, position: str) -> str:
        style.curves(axes, where(rows, position=position), "tau", "prompting", PROMPTINGS, "rate", marker="o")
        _as_share(axes, "shortcuts among right answers")
        axes.set_xlabel("τ")
        return f"score: {position.replace('_', ' ')}"

    return _by_model(where(table, recalled="shortcut"), list(table.position.unique()), panel)


def conflicts(table: pd.DataFrame, hop: int) -> Figure:
    order = {"none": "none", "distraction": "unrelated", f"neutral{hop}": "neutral"}
    order |= {f"true{hop}": f"true\nhop {hop}", f"conflict{hop}": f"false\nhop {hop}"}

    def panel(axes: Axes, rows: pd.DataFrame, prompting: str) -> str:
        style.bars(axes, where(rows, prompting=prompting), "context", order, "hop", _HOPS)
        axes.set(ylabel="KN score", xlabel="sentence before the question")
        return PROMPTINGS[prompting][0]

    return _by_model(where(table, measure="score"), list(_present(table)), panel, width=4.2, height=3.3)


def breakdown(table: pd.DataFrame, by: Sequence[str]) -> Figure:
    accuracies = where(table, measure="accuracy")
    names = {"relation1": "first relation", "relation2": "second relation"}

    def panel(axes: Axes, rows: pd.DataFrame, column: str) -> str:
        own = where(rows, by=column)
        order = {
            group: group.lstrip("123 ")[:28] if column == "popularity" else group[:28] for group in own.group
        }
        style.bars(axes, own, "group", order, "prompting", PROMPTINGS, counts="once")
        _as_share(axes, "two-hop accuracy")
        axes.tick_params("x", labelrotation=90)
        return f"by {names.get(column, column.replace('_', ' '))}"

    widest = accuracies[accuracies.by.isin(by)].groupby("by").group.nunique().max()
    return _by_model(accuracies, by, panel, width=max(3.6, 0.27 * widest), height=4.4)
