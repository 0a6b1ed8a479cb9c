"""KN scores after each kind of sentence."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.groups import where
from recallscope.twohop.layouts import promptings_in
from recallscope.twohop.panels import HOP_COLOURS, PROMPTINGS, by_model


def conflicts(table: pd.DataFrame, hop: int) -> Figure:
    order = {"none": "none", "distraction": "unrelated", f"neutral{hop}": "neutral"}
    order |= {f"true{hop}": f"true\nhop {hop}", f"conflict{hop}": f"false\nhop {hop}"}

    def panel(axes: Axes, rows: pd.DataFrame, prompting: str) -> str:
        style.bars(axes, where(rows, prompting=prompting), "context", order, "hop", HOP_COLOURS)
        axes.set(ylabel="KN score", xlabel="sentence before the question")
        return PROMPTINGS[prompting][0]

    return by_model(where(table, measure="score"), promptings_in(table), panel, width=4.2, height=3.3)
