"""The measurements of one model on one data set, and means over their items."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from recallscope.config.models import Mode
from recallscope.report.groups import where
from recallscope.report.statistics import Estimate

MODES = get_args(Mode)


@dataclass(frozen=True)
class TracingRun:
    model: str
    dataset: str
    layers: int
    heads: int
    tables: Mapping[str, pd.DataFrame]
    """The tables of `commonsense.tables` by file name, over any models and data sets."""
    seed: int = 0

    def rows(self, table: str, **wanted: Any) -> pd.DataFrame:
        return where(self.tables[table], **wanted, model=self.model, dataset=self.dataset)

    def matrix(self, table: str, column: str, **wanted: Any) -> pd.DataFrame:
        """A column of lists, with a row for each item and a column for each layer, or for each head."""
        rows = self.rows(table, **wanted)
        width = self.layers * (self.heads if column in ("heads", "weights") else 1)
        values = np.array(rows[column].tolist(), dtype=float).reshape(len(rows), width)
        return pd.DataFrame(values, index=pd.Index(rows["item_id"]))

    def key_heads(self, position: str) -> list[int]:
        """In the order of their ranks, as columns of `matrix`."""
        rows = self.rows("key_heads", position=position).sort_values("rank")
        return [int(index) for index in rows["layer"] * self.heads + rows["head"]]

    def place(self, index: int) -> dict[str, int]:
        return {"layer": index // self.heads, "head": index % self.heads}


def column_means(matrix: pd.DataFrame) -> list[Estimate]:
    """The mean over items of each of thousands of columns.

    With one observation an item the bootstrap's standard error tends to s/√n, which needs no draws.
    """
    finite = matrix.where(np.isfinite(matrix))
    means, errors, counts = (each.to_numpy() for each in (finite.mean(), finite.sem(), finite.count()))
    reach: NDArray[np.float64] = stdtrit(counts - 1, 0.975) * errors
    return [
        Estimate(float(mean), float(mean - half), float(mean + half), float(error), int(count), int(count))
        for mean, half, error, count in zip(means, reach, errors, counts, strict=True)
    ]
