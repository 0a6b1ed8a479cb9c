"""The agreement as the report prints it."""

from typing import Any

import pandas as pd

from recallscope.report.sheets import Sheet, Stat

_NOTE = (
    "Agreement is the percentage of your labels that the assistant's match. Cohen's kappa allows for chance. "
    "Outdated labels are for texts that have since changed, and are not counted. Brackets hold 95% intervals."
)


def agreement_sheet(table: pd.DataFrame) -> Sheet:
    rows: list[list[Any]] = []
    for kind, own in table.groupby("kind", sort=False):
        stats = {}
        for row in own.to_dict("records"):
            scale, decimals = (100, 1) if row["measure"] == "agreement" else (1, 2)
            value, low, high = (scale * row[key] for key in ("estimate", "low", "high"))
            stats[row["measure"]] = Stat(value, low, high, row["n"], decimals)
        rows.append([kind, stats["agreement"], stats.get("kappa"), row["unlabelled"], row["outdated"]])
    columns = [("", name) for name in ("label", "agreement", "kappa", "left empty", "outdated")]
    return Sheet("The assistant's labels against yours (the paper's Table 3)", _NOTE, columns, rows)
