"""Estimates with 95% intervals from a bootstrap over clusters.

Whole clusters are drawn, so observations that share a bridge or an item stay together, and so do the two
sides of a comparison. The interval is Student's, on the bootstrap's standard error: plain percentiles are
too narrow for the few dozen clusters that a study often has.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import nan, sqrt
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

DRAWS = 2000
MINIMUM_CLUSTERS = 20  # for a verdict
Sums = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    value: float = nan
    low: float = nan
    high: float = nan
    error: float = nan
    n: int = 0
    clusters: int = 0
    is_rate: bool = False

    @property
    def effective_n(self) -> float:
        """For a rate: how many independent observations would be as precise."""
        spread = self.value * (1 - self.value)
        return min(self.n, spread / self.error**2) if spread > 0 and self.error > 0 else self.clusters

    def columns(self, name: str = "estimate") -> dict[str, Any]:
        """The value under `name`, and the columns of `tables.schema.INTERVAL`."""
        interval = {key: getattr(self, key) for key in ("low", "high", "error", "n", "clusters")}
        return {name: self.value, **interval}

    @classmethod
    def from_row(cls, row: Any, name: str = "estimate") -> "Estimate":
        return cls(row[name], row["low"], row["high"], row["error"], int(row["n"]), int(row["clusters"]))

    def with_clusters(self, count: int) -> "Estimate":
        """The same, where only `count` clusters bear on it. No spread at all then gives no interval."""
        if count < 2 or not self.error > 0:
            return replace(self, low=nan, high=nan, error=nan, clusters=count)
        reach = _critical(count) * self.error
        return replace(self, low=self.value - reach, high=self.value + reach, clusters=count)

    def p_above(self, null: float = 0) -> float:
        """The one-sided p-value for the true value being above `null`."""
        return self._p(null, self.value - null)

    def p_below(self, null: float = 0) -> float:
        return self._p(null, null - self.value)

    def _p(self, null: float, lead: float) -> float:
        if self.clusters < 2:
            return 1.0
        # A rate's own error vanishes near 0 and 1. Like Wilson's interval, its test takes the null's.
        error = sqrt(null * (1 - null) / self.effective_n) if self.is_rate else self.error
        return float(stdtr(self.clusters - 1, -lead / error)) if error > 0 else 1.0


def bootstrap(
    statistic: Callable[..., Sums], clusters: ArrayLike, *columns: ArrayLike, seed: int
) -> Estimate:
    """A statistic of the columns' sums, such as `lambda a, b: a / b`. Incomplete rows are left out."""
    values = np.column_stack([pd.Series(c).astype("float64").to_numpy() for c in columns])
    complete = np.isfinite(values).all(axis=1)
    if not complete.any():
        return Estimate()
    sums = pd.DataFrame(values[complete]).groupby(np.asarray(clusters)[complete]).sum().to_numpy()
    count = len(sums)
    weights = np.random.default_rng(seed).multinomial(count, np.full(count, 1 / count), DRAWS)
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(*sums.sum(axis=0)))
        draws = statistic(*(weights @ sums).T)
    draws = draws[np.isfinite(draws)]
    point = Estimate(value if np.isfinite(value) else nan, n=int(complete.sum()), clusters=count)
    if count < 2 or not np.isfinite(value) or len(draws) < 2:
        return point
    error = float(draws.std(ddof=1)) * sqrt(count / (count - 1))
    error = error if error > 1e-12 else 0.0
    reach = _critical(count) * error
    return replace(point, low=value - reach, high=value + reach, error=error)


def mean(values: ArrayLike, clusters: ArrayLike, *, seed: int) -> Estimate:
    """The mean. For a paired comparison, pass the differences."""
    return bootstrap(np.divide, clusters, values, np.ones(np.shape(values)), seed=seed)


def rate(outcomes: ArrayLike, clusters: ArrayLike, *, seed: int) -> Estimate:
    """The mean of values from 0 to 1. Wilson's interval at the effective n stays honest near both ends."""
    plain = mean(outcomes, clusters, seed=seed)
    if plain.clusters < 2:
        return plain
    share, t = plain.value, _critical(plain.clusters)
    size = plain.effective_n
    centre = (share + t**2 / (2 * size)) / (1 + t**2 / size)
    reach = t * sqrt(share * (1 - share) / size + t**2 / (4 * size**2)) / (1 + t**2 / size)
    low, high = min(share, max(0.0, centre - reach)), max(share, min(1.0, centre + reach))
    return replace(plain, low=low, high=high, error=plain.error or (high - low) / (2 * t), is_rate=True)


def rate_difference(differences: ArrayLike, clusters: ArrayLike, *, seed: int) -> Estimate:
    """The mean of paired differences from -1 to 1.

    A sample in which few pairs or none disagree has almost no spread, yet does not show that none would.
    So the variance gains that of one disagreement each way, as in Bonett and Price's interval.
    """
    plain = mean(differences, clusters, seed=seed)
    if plain.clusters < 2:
        return plain
    error = sqrt(plain.error**2 + 2 / (plain.clusters + 2) ** 2)
    reach = _critical(plain.clusters) * error
    return replace(plain, low=max(-1, plain.value - reach), high=min(1, plain.value + reach), error=error)


def _critical(clusters: int) -> float:
    return float(stdtrit(clusters - 1, 0.975))
