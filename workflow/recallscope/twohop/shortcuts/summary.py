"""The shares of the recall classes among right answers, and how often a null would pass as recalled."""

import pandas as pd

from recallscope.twohop.design import Design, RowStream

_CLASSES = ("TT", "TF", "FT", "FF")


def shortcuts(design: Design, classes: pd.DataFrame, positions: list[str], taus: list[float]) -> RowStream:
    for key, every in design.runs(classes[classes.right], position=positions, tau=taus):
        rows = every.dropna(subset="recalled")
        for name in (*_CLASSES, "shortcut"):
            outcomes = rows.recalled != "TT" if name == "shortcut" else rows.recalled == name
            estimate = design.rate(rows, outcomes).columns("rate")
            # A shortcut rests on a hop that fails τ, which no null puts in doubt.
            sure = outcomes if name == "shortcut" else rows.recalled_beyond_null == name
            nulls = {f"hop{hop}_null": rows[f"hop{hop}_null"].mean() for hop in (1, 2)}
            yield {
                **key,
                "recalled": name,
                **estimate,
                "unclassified": len(every) - len(rows),
                "rate_beyond_null": sure.mean(),
                **nulls,
            }


def recall_nulls(design: Design, classes: pd.DataFrame, tau: float) -> RowStream:
    table = classes[(classes.tau == tau) & (classes.right | ~(classes.collapsed | classes.cut_off))]
    table = table.assign(answers=table.right.map({True: "right", False: "wrong"}))
    levels = {"position": design.score.with_strict(), "answers": ("right", "wrong")}
    for key, every in design.runs(table, **levels):
        for hop in (1, 2):
            rows = every.dropna(subset=[f"hop{hop}_ratio", f"hop{hop}_null"])
            own, null = (rows[f"hop{hop}_ratio"] >= tau).astype(float), rows[f"hop{hop}_null"]
            estimates = {
                "question": design.rate(rows, own),
                "null": design.rate(rows, null),
                "difference": design.rate_difference(rows, own - null),
                "beyond_null": design.rate(rows, own * (null == 0)),
            }
            for measure, estimate in estimates.items():
                yield {**key, "tau": tau, "hop": hop, "measure": measure, **estimate.columns()}
