"""One model's measurements, as claims read them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from recallscope.report.groups import where
from recallscope.report.statistics import Estimate
from recallscope.tables.schema import Table


@dataclass(frozen=True)
class Evidence:
    tables: Mapping[Table, pd.DataFrame]
    """The model's rows of each table that a claim names. One that the run did not make is empty."""
    seed: int = 0

    def rows(self, table: Table, **wanted: Any) -> pd.DataFrame:
        return where(self.tables[table], **wanted)

    def main_data_set(self, table: Table, column: str = "dataset") -> tuple[str, pd.DataFrame]:
        """The paper states its findings on StrategyQA. Without it, the first data set stands in."""
        names = list(self.tables[table][column])
        name = "strategyqa" if "strategyqa" in names else next(iter(names), "")
        return name, self.rows(table, **{column: name})

    def unguessable(self, read: Collection[Table] = ()) -> Self | None:
        """The same without the questions that can be guessed, if known for a claim on the tables `read`."""
        return None


def stored_estimate(rows: pd.DataFrame, column: str = "estimate", **wanted: Any) -> Estimate:
    """That of a final table's row, if it has the row."""
    rows = where(rows, **wanted)
    return Estimate() if rows.empty else Estimate.from_row(rows.iloc[0], column)
