"""How each kind of sentence changes the KN scores."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report import style
from recallscope.report.dots import grouped_dots
from recallscope.report.groups import where
from recallscope.twohop.layouts import promptings_in
from recallscope.twohop.panels import PROMPTINGS, by_model


def conflicts(table: pd.DataFrame, hop: int) -> Figure:
    sentences = {
        "distraction": ("an unrelated sentence", style.GREY),
        f"neutral{hop}": ("a neutral one", style.GREY),
        f"true{hop}": (f"hop {hop}, true", style.BLUE),
        f"conflict{hop}": (f"hop {hop}, false", style.VERMILION),
    }
    headings = {read: f"hop {read}'s neurons" for read in (1, 2)}

    def panel(axes: Axes, rows: pd.DataFrame, prompting: str) -> str:
        own = where(rows, prompting=prompting)
        grouped_dots(axes, own, "hop", headings, "context", sentences, shares=False, like=rows)
        axes.set_xlabel("change in KN score")
        return PROMPTINGS[prompting][0]

    # The scores themselves vary so much between chains that their intervals would hide the paired change.
    return by_model(where(table, measure="change"), promptings_in(table), panel, sharex="row", sharey="row")
