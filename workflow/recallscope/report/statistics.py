"""Estimates with 95% intervals from a bootstrap over clusters.

Whole clusters are drawn, so observations that share a bridge or an item stay together, and so do the two
sides of a comparison. The interval is Student's, on the bootstrap's standard error: plain percentiles are
too narrow for the few dozen clusters that a study often has.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import hypot, isfinite, nan, sqrt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

DRAWS = 2000
MINIMUM_CLUSTERS = 20  # for a verdict
MANY_CLUSTERS = 1000  # beyond which the draws are made by a faster sampler
_BLOCK = 2**16  # weights that are worked on at once, so that they stay in the processor's cache
Sums = NDArray[np.float64]


class Influence(NamedTuple):
    """How far leaving out each cluster moves an estimate. It tells how two estimates vary together."""

    clusters: NDArray[Any]
    shifts: Sums


@dataclass(frozen=True)
class Estimate:
    value: float = nan
    low: float = nan
    high: float = nan
    error: float = nan
    n: int = 0
    clusters: int = 0
    is_rate: bool = False
    whole: float = 1
    """The most that a rate can be."""
    influence: Influence | None = field(default=None, compare=False, repr=False)

    @property
    def effective_n(self) -> float:
        """For a rate: how many independent observations would be as precise."""
        spread = self.value * (self.whole - self.value)
        return min(self.n, spread / self.error**2) if spread > 0 and self.error > 0 else self.clusters

    def columns(self, name: str = "estimate") -> dict[str, Any]:
        """The value under `name`, and the columns of `tables.schema.INTERVAL`."""
        interval = {key: getattr(self, key) for key in ("low", "high", "error", "n", "clusters")}
        return {name: self.value, **interval}

    @classmethod
    def from_row(cls, row: Any, name: str = "estimate") -> "Estimate":
        return cls(row[name], row["low"], row["high"], row["error"], int(row["n"]), int(row["clusters"]))

    def percent(self) -> "Estimate":
        value, low, high, error = (100 * each for each in (self.value, self.low, self.high, self.error))
        return replace(self, value=value, low=low, high=high, error=error, whole=100)

    def within(self, low: float, high: float) -> "Estimate":
        """With its interval cut to the values that it can take."""
        return replace(self, low=float(np.maximum(self.low, low)), high=float(np.minimum(self.high, high)))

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
        error = sqrt(null * (self.whole - null) / self.effective_n) if self.is_rate else self.error
        return float(stdtr(self.clusters - 1, -lead / error)) if error > 0 else 1.0


def bootstrap(
    statistic: Callable[..., Sums], clusters: ArrayLike, *columns: ArrayLike, seed: int
) -> Estimate:
    """A statistic of the columns' sums, such as `lambda a, b: a / b`. Incomplete rows are left out."""
    values = np.column_stack([_floats(column) for column in columns])
    complete = np.asarray(np.isfinite(values).all(axis=1))
    if not complete.any():
        return Estimate()
    codes, labels = _numbered(clusters, complete)
    count = len(labels)
    sums = np.column_stack([np.bincount(codes, column, count) for column in values[complete].T])
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(statistic(*sums.sum(axis=0)))
        draws = statistic(*_drawn_sums(sums, seed).T)
        shifts = statistic(*(sums.sum(axis=0) - sums).T) - value
    draws = draws[np.isfinite(draws)]
    point = Estimate(value if np.isfinite(value) else nan, n=int(complete.sum()), clusters=count)
    if count < 2 or not np.isfinite(value) or len(draws) < 2:
        return point
    error = float(draws.std(ddof=1)) * sqrt(count / (count - 1))
    error = error if error > 1e-12 else 0.0
    reach = _critical(count) * error
    influence = Influence(labels, np.where(np.isfinite(shifts), shifts, 0))
    return replace(point, low=value - reach, high=value + reach, error=error, influence=influence)


def _floats(column: ArrayLike) -> Sums:
    if isinstance(kind := getattr(column, "dtype", None), np.dtype) and kind.kind != "O":
        return np.asarray(column, dtype=float)
    return np.asarray(pd.Series(column).astype("float64"))


def _numbered(clusters: Any, used: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[Any]]:
    """Each used row's place among their sorted clusters, and those."""
    is_text = isinstance(getattr(clusters, "dtype", None), pd.StringDtype)  # numpy would unpack every string
    codes, labels = pd.factorize((clusters.array if is_text else np.asarray(clusters))[used], sort=True)
    return codes, np.asarray(labels)


def _drawn_sums(sums: NDArray[Any], seed: int) -> Sums:
    """For each draw, the totals over the clusters that it takes."""
    count = len(sums)
    weights = (_weights if count <= MANY_CLUSTERS else _counted_picks)(count, DRAWS, seed)
    step = max(1, _BLOCK // count)
    return np.concatenate([weights[at : at + step].astype(float) @ sums for at in range(0, DRAWS, step)])


@lru_cache(maxsize=256)
def _weights(clusters: int, draws: int, seed: int) -> NDArray[np.uint8]:
    """How often each draw takes each cluster. Drawing them is most of a bootstrap's time."""
    chances = np.full(clusters, 1 / clusters)
    return np.random.default_rng(seed).multinomial(clusters, chances, draws).astype(np.uint8)


@lru_cache(maxsize=16)
def _counted_picks(clusters: int, draws: int, seed: int) -> NDArray[np.uint8]:
    """Weights of the same distribution, several times faster. Smaller studies keep their intervals."""
    chance, weights = np.random.default_rng(seed), np.empty((draws, clusters), np.uint8)
    for row in weights:
        row[:] = np.bincount(chance.integers(clusters, size=clusters), minlength=clusters)
    return weights


def mean(values: ArrayLike, clusters: ArrayLike, *, seed: int) -> Estimate:
    """The mean. For a paired comparison, pass the differences."""
    return bootstrap(np.divide, clusters, values, np.ones(np.shape(values)), seed=seed)


def rate(outcomes: ArrayLike, clusters: ArrayLike, *, seed: int) -> Estimate:
    """The mean of values from 0 to 1. Wilson's interval at the effective n stays honest near both ends."""
    plain = mean(outcomes, clusters, seed=seed)
    if plain.clusters < 2:
        return plain
    value, t = plain.value, _critical(plain.clusters)
    size = plain.effective_n
    centre = (value + t**2 / (2 * size)) / (1 + t**2 / size)
    reach = t * sqrt(value * (1 - value) / size + t**2 / (4 * size**2)) / (1 + t**2 / size)
    low, high = min(value, max(0.0, centre - reach)), max(value, min(1.0, centre + reach))
    return replace(plain, low=low, high=high, error=plain.error or (high - low) / (2 * t), is_rate=True)


def rate_difference(differences: ArrayLike, clusters: ArrayLike, *, seed: int) -> Estimate:
    """The mean of paired differences from -1 to 1.

    A sample in which few pairs or none disagree has almost no spread, yet does not show that none would.
    So the variance gains that of one disagreement each way, as in Bonett and Price's interval.
    """
    return _with_a_disagreement(mean(differences, clusters, seed=seed))


def gap(first: Sums, second: Sums, clusters: ArrayLike, *, seed: int, rates: bool = False) -> Estimate:
    """One mean minus another, where a row may lack either value. The smaller side's clusters count."""
    has = np.isfinite([first, second])
    fewest = min(len(np.unique(np.asarray(clusters)[side])) for side in has)
    if not fewest:
        return Estimate()
    counted = np.where(has.any(axis=0), has, nan)
    columns = *np.where(has, [first, second], 0), *counted
    plain = bootstrap(lambda a, b, m, n: a / m - b / n, clusters, *columns, seed=seed)
    return _with_a_disagreement(replace(plain, clusters=fewest)) if rates else plain.with_clusters(fewest)


def over_seeds(estimate: Estimate, by_seed: pd.Series, bounds: tuple[int, int]) -> Estimate:
    """A mean over items and seeds, widened by the spread of the seeds' own estimates if there are several."""
    spread = float(by_seed.std())
    if not (isfinite(spread) and isfinite(estimate.error)):
        return estimate
    # The spread rests on a few seeds, so it has their degrees of freedom, not the items' (Banerjee).
    reach = _critical(by_seed.count()) * spread / sqrt(by_seed.count())
    return replace(
        estimate,
        low=max(bounds[0], estimate.value - hypot(estimate.value - estimate.low, reach)),
        high=min(bounds[1], estimate.value + hypot(estimate.high - estimate.value, reach)),
        error=hypot(estimate.error, reach / _critical(estimate.clusters)),
    )


def share(part: Estimate, total: Estimate, origin: float = 0) -> Estimate:
    """`part` over `total`, both measured from `origin`, with Fieller's interval.

    There is no interval unless `total` is clearly away from the origin. Estimates that were read from a table
    count as independent.
    """
    a, b, count = part.value - origin, total.value - origin, min(part.clusters, total.clusters)
    point = Estimate(a / b if b else nan, n=part.n, clusters=count)
    if count < 2:
        return point
    t2 = _critical(count) ** 2
    square = b**2 - t2 * total.error**2
    if not square > 0:
        return point
    middle = a * b - t2 * _correlation(part, total) * part.error * total.error
    reach = sqrt(max(middle**2 - square * (a**2 - t2 * part.error**2), 0))
    return replace(point, low=(middle - reach) / square, high=(middle + reach) / square)


def _correlation(first: Estimate, second: Estimate) -> float:
    if first.influence is None or second.influence is None:
        return 0
    (mine, x), (theirs, y) = first.influence, second.influence
    _, i, j = np.intersect1d(mine, theirs, assume_unique=True, return_indices=True)
    scale = sqrt((x @ x) * (y @ y))
    return float(x[i] @ y[j]) / scale if scale else 0


def _with_a_disagreement(plain: Estimate) -> Estimate:
    if plain.clusters < 2:
        return replace(plain, low=nan, high=nan, error=nan)
    error = sqrt(plain.error**2 + 2 / (plain.clusters + 2) ** 2)
    reach = _critical(plain.clusters) * error
    return replace(plain, low=max(-1, plain.value - reach), high=min(1, plain.value + reach), error=error)


def _critical(clusters: int) -> float:
    return float(stdtrit(clusters - 1, 0.975))
