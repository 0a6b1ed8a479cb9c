"""The shares of the recall classes among right answers."""

import pandas as pd

from recallscope.report.twohop.design import Design, Rows


def shortcuts(design: Design, classes: pd.DataFrame, positions: list[str], taus: list[float]) -> Rows:
    for key, every in design.runs(classes, position=positions, tau=taus):
        rows = every.dropna(subset="recalled")
        for name in ("TT", "TF", "FT", "FF", "shortcut"):
            outcomes = rows.recalled != "TT" if name == "shortcut" else rows.recalled == name
            estimate = design.rate(rows, outcomes).columns("rate")
            yield {**key, "recalled": name, **estimate, "unclassified": len(every) - len(rows)}
