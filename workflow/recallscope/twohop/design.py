"""What was run, and the comparisons that several tables make."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from recallscope.config.twohop import Score
from recallscope.job import Job
from recallscope.report.groups import each_group, where
from recallscope.report.statistics import Estimate, bootstrap, mean, rate, rate_difference

RowStream = Iterator[dict[str, Any]]


@dataclass(frozen=True)
class Design:
    cohort: pd.DataFrame
    """Every model's."""
    promptings: list[str]
    score: Score
    seed: int

    @property
    def models(self) -> list[str]:
        return list(self.cohort.model.unique())

    def runs(self, table: pd.DataFrame, **levels: Any) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
        """The table by model, prompting and any further levels."""
        table = table.assign(cluster=self.clusters(table))
        return each_group(table, **{"model": self.models, "prompting": self.promptings, **levels})

    def clusters(self, rows: pd.DataFrame) -> pd.Series:
        """Each row's bridge, by its place among the sorted ids."""
        if "cluster" in rows:
            return rows.cluster
        codes, chains = pd.factorize(rows.chain_id)
        return pd.Series(self._bridges[chains].to_numpy()[codes], rows.index)

    @cached_property
    def _bridges(self) -> pd.Series:
        chains = self.cohort.drop_duplicates("chain_id")
        return pd.Series(pd.factorize(chains.bridge_id, sort=True)[0], chains.chain_id)

    def mean(self, rows: pd.DataFrame, values: pd.Series) -> Estimate:
        return mean(values, self.clusters(rows), seed=self.seed)

    def rate(self, rows: pd.DataFrame, outcomes: pd.Series) -> Estimate:
        return rate(outcomes, self.clusters(rows), seed=self.seed)

    def rate_difference(self, rows: pd.DataFrame, differences: pd.Series) -> Estimate:
        return rate_difference(differences, self.clusters(rows), seed=self.seed)

    def change(self, rows: pd.DataFrame, after: pd.Series, before: pd.Series, scale: float = 1) -> Estimate:
        """The relative change of the mean."""
        return bootstrap(lambda a, b: scale * (a / b - 1), self.clusters(rows), after, before, seed=self.seed)

    def scores(self, table: pd.DataFrame, **choice: str) -> pd.DataFrame:
        """A table of raw KN scores cut to one position, neuron and set, with the score as `score`."""
        choice = {"position": self.score.position, "neuron": self.score.neuron, "neurons": "own", **choice}
        position = choice.pop("position")
        keys = [name for name in ("model", "prompting", "context", "chain_id", "hop") if name in table]
        rows = where(table[[*keys, position, *choice]], **choice)
        return rows[[*keys, position]].rename(columns={position: "score"})


def unguessable(table: pd.DataFrame, guesses: pd.DataFrame) -> pd.DataFrame:
    """The rows of chains that the model does not get right without their first hop."""
    guessed = guesses[guesses.right][["model", "chain_id"]].drop_duplicates()
    return table.merge(guessed, how="left_anti")


def job_design(job: Job) -> Design:
    return Design(
        job.read("cohort"), job.setting("promptings"), job.setting("score", Score), job.setting("seed", int)
    )
