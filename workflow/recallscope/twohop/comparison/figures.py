"""Each model against the first one."""

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.groups import where
from recallscope.twohop.layouts import PROMPTINGS, promptings_in

_RATES = {
    "known": "known",
    "accuracy": "accuracy",
    "enhance": "ER",
    "suppress": "SR",
    "shortcut": "shortcuts",
}
_RATIOS = {"hop1_ratio": "hop 1", "hop2_ratio": "hop 2"}
_FACTS = {"same": ("the same fact", style.VERMILION), "other": ("facts with another object", style.GREY)}


def model_differences(table: pd.DataFrame) -> Figure:
    reference = table.reference.iloc[0]
    table = where(table, reference=reference)
    models = {name: (name, colour) for name, colour in zip(table.model.unique(), cycle(style.PALETTE))}
    promptings = promptings_in(table)
    figure, grid = style.panels(len(promptings), 2, width=4.4, width_ratios=[5, 2])
    for (rates, ratios), prompting in zip(grid, promptings, strict=True):
        rows = where(table, prompting=prompting)
        for axes, order, label in [
            (rates, _RATES, "difference in the rate"),
            (ratios, _RATIOS, "difference in the KN ratio"),
        ]:
            style.bars(axes, rows[rows.measure.isin(order)], "measure", order, "model", models)
            axes.axhline(0, color=style.BLACK, linewidth=0.8)
            axes.set_ylabel(label)
        style.title(rates, f"minus {reference}, {PROMPTINGS[prompting]}")
    style.legend(figure)
    return figure


def neuron_overlap(table: pd.DataFrame) -> Figure:
    """Each model against the first of its shape."""
    rows = table[table.reference == table.groupby("model").reference.transform("first")]
    names = {row.model: f"{row.model}\nand {row.reference}" for row in rows.itertuples()}
    figure, ((axes,),) = style.panels(1, 1, width=max(4.4, 2.2 * len(names)))
    if names:
        style.bars(axes, rows, "model", names, "facts", _FACTS)
    else:
        style.say_empty(axes, "no two models have one shape")
    axes.set(ylim=(0, 1), ylabel="Jaccard index of the neurons")
    style.legend(figure)
    return figure
