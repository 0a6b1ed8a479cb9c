"""The second paper's Table 1."""

from typing import Any

import pandas as pd

from recallscope.report.layouts import INTERVAL_NOTE, stat_at
from recallscope.report.sheets import Sheet
from recallscope.tuning.tables import OUT_OF_DOMAIN


def ssft(results: pd.DataFrame) -> Sheet:
    places = sorted(results.evaluated_on.unique(), key=lambda place: place == OUT_OF_DOMAIN)
    rows: list[list[Any]] = []
    for (model, trained_on, method), own in results.groupby(["model", "trained_on", "method"], sort=False):
        rows.append([model, trained_on, method, int(own.parameters.iloc[0])])
        for place in places:
            accuracy, change = (
                stat_at(own, "estimate", evaluated_on=place, measure=key) for key in ("accuracy", "change")
            )
            rows[-1] += [accuracy, None if method == "base" else change]
    columns = [("", name) for name in ("model", "trained on", "method", "parameters")]
    columns += [(place, name) for place in places for name in ("accuracy", "change")]
    note = (
        "Accuracy is a percentage, and its change from the untuned model (base) is in points. Out of domain "
        f"is the mean over the data sets that were not trained on. Parameters are those trained. "
        f"{INTERVAL_NOTE}"
    )
    return Sheet("Accuracy after tuning (the paper's Table 1)", note, columns, rows)
