"""Accuracy within groups of chains."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from recallscope.report.dots import grouped_dots, whole_share_axis
from recallscope.report.drawing import note
from recallscope.report.groups import where
from recallscope.twohop.layouts import promptings_in
from recallscope.twohop.panels import PROMPTINGS, by_model

_HEADINGS = {
    "relation1": "first relation",
    "relation2": "second relation",
    "bridge_type": "kind of bridge",
    "popularity": "subject's popularity",
}


def breakdown(table: pd.DataFrame, by: Sequence[str]) -> Figure:
    most = 10 if table.model.nunique() < 3 else 7  # so that three models fit a page

    def panel(axes: Axes, rows: pd.DataFrame, prompting: str) -> str:
        sizes = rows.groupby(["by", "group"], as_index=False).n.max().query("n > 0")
        largest = sizes.sort_values("n", ascending=False, kind="stable").groupby("by").head(most)
        if len(largest) < len(sizes):
            note(axes, f"Only the {most} largest groups of each kind are drawn; the table has all.")
        name, colour = PROMPTINGS[prompting]
        groups = {
            row.group: (row.group.lstrip("123 ") if row.by == "popularity" else row.group, colour)
            for row in largest.sort_values("group").itertuples()
        }
        own, headings = where(rows, prompting=prompting), {key: _HEADINGS[key] for key in by}
        grouped_dots(axes, own, "by", headings, "group", groups, like=largest)
        whole_share_axis(axes, "two-hop accuracy")
        return name

    accuracies = where(table[table.by.isin(by)], measure="accuracy")
    return by_model(accuracies, promptings_in(table), panel, sharey="row")
