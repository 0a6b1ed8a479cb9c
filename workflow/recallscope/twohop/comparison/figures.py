"""Each model against the first one."""

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.dots import dots, whole_share_axis
from recallscope.report.groups import where
from recallscope.twohop.layouts import PROMPTINGS, promptings_in

_RATES = {
    "known": "both facts known",
    "accuracy": "two-hop accuracy",
    "enhance": "put right (ER)",
    "suppress": "broken (SR)",
    "shortcut": "shortcuts",
}
_RATIOS = {"hop1_ratio": "hop 1", "hop2_ratio": "hop 2"}
_COLUMNS = [(_RATES, "difference, in percentage points"), (_RATIOS, "difference in the KN ratio")]
_FACTS = {"same": ("the same fact", style.VERMILION), "other": ("facts with another object", style.GREY)}


def model_differences(table: pd.DataFrame) -> Figure:
    reference = table.reference.iloc[0]
    table = where(table, reference=reference)
    models = {name: (name, colour) for name, colour in zip(table.model.unique(), cycle(style.PALETTE))}
    observed = table[table.n > 0]  # a model that has only the bridge study leaves most measures empty
    promptings = promptings_in(observed) or promptings_in(table)
    columns = _COLUMNS[: 1 + observed.measure.isin(_RATIOS).any()]
    figure, grid = style.panels(len(promptings), len(columns), unit="chains")
    for row, prompting in zip(grid, promptings, strict=True):
        rows = where(table, prompting=prompting)
        for axes, (order, label) in zip(row, columns, strict=True):
            own = rows[rows.measure.isin(order)]
            dots(axes, own, "measure", order, "model", models, shares=order is _RATES, counts=True)
            axes.set_xlabel(label)
        style.heading(row, f"Minus {reference}, {PROMPTINGS[prompting]}")
    style.fit_height(figure)
    style.legend(figure)
    return figure


def neuron_overlap(table: pd.DataFrame) -> Figure:
    """Each model against the first of its shape."""
    rows = table[table.reference == table.groupby("model").reference.transform("first")]
    names = {row.model: f"{row.model} and {row.reference}" for row in rows.itertuples()}
    figure, ((axes,),) = style.panels(1, 1, width=6, height=1.2, unit="facts")
    if names:
        dots(axes, rows, "model", names, "facts", _FACTS, shares=False)
    else:
        style.say_empty(axes, "no two models have one shape")
    whole_share_axis(axes, "overlap of the neurons (Jaccard index)")
    style.fit_height(figure)
    style.legend(figure)
    return figure
