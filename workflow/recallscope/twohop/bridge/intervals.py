"""Intervals for measurements that rest on two bridges each: the chain's own, and its donor's.

A common bridge such as the United States donates to many chains, and their effects go up and down with it.
Clustering by the own bridge alone would miss that, and give intervals half as wide on real data.
"""

from dataclasses import replace
from math import sqrt

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from recallscope.report import statistics
from recallscope.report.statistics import Estimate, Influence, Sums

BRIDGES = ["bridge_id", "donor_bridge_id"]


def share_of_total(rows: pd.DataFrame, column: str, seed: int) -> Estimate:
    """A ratio has no bounded interval while its denominator may be 0."""
    part, whole = rows[column].to_numpy(float), rows.total.to_numpy(float)
    found = statistics.bootstrap(np.divide, rows.bridge_id, part, whole, seed=seed)
    if mean(np.where(np.isnan(part), np.nan, whole), rows, seed).low > 0:
        return _allowing_for_donors(found, rows, part, whole)
    return Estimate(found.value, n=found.n, clusters=found.clusters)


def mean(values: ArrayLike, rows: pd.DataFrame, seed: int) -> Estimate:
    return _allowing_for_donors(statistics.mean(values, rows.bridge_id, seed=seed), rows, values)


def rate(outcomes: ArrayLike, rows: pd.DataFrame, seed: int) -> Estimate:
    found = statistics.rate(outcomes, rows.bridge_id, seed=seed)
    return _allowing_for_donors(found, rows, outcomes).within(0, 1)


def rate_difference(differences: ArrayLike, rows: pd.DataFrame, seed: int) -> Estimate:
    found = statistics.rate_difference(differences, rows.bridge_id, seed=seed)
    return _allowing_for_donors(found, rows, differences).within(-1, 1)


def _allowing_for_donors(
    found: Estimate, rows: pd.DataFrame, part: ArrayLike, whole: ArrayLike = 1
) -> Estimate:
    """A ratio of sums' interval, stretched to the two-way jackknife's error where that is larger.

    Each bridge is left out with every chain that has it on either side. A chain is thus left out twice, so
    the variance from leaving out each pair of bridges is taken off.
    """
    if not found.error > 0:
        return found
    values = np.column_stack(np.broadcast_arrays(np.asarray(part, float), np.asarray(whole, float)))
    used = np.isfinite(values).all(axis=1)
    values, totals = values[used], values[used].sum(axis=0)
    codes, bridges = pd.factorize(np.concatenate([rows[name].to_numpy()[used] for name in BRIDGES]))
    own, donor = codes.reshape(2, -1)
    pairs = pd.factorize(np.minimum(own, donor) * len(bridges) + np.maximum(own, donor))[0]

    def shifts(groups: NDArray[np.intp], of: Sums) -> Sums:
        parts, wholes = totals[:, None] - [np.bincount(groups, column) for column in of.T]
        # Leaving out a bridge that every chain has leaves nothing to estimate from.
        moved = np.zeros(len(parts))
        np.divide(parts - found.value * wholes, wholes, moved, where=wholes > 1e-9)
        return moved

    by_bridge, by_pair = shifts(codes, np.tile(values, (2, 1))), shifts(pairs, values)
    stretch = sqrt(max(1, float(by_bridge @ by_bridge - by_pair @ by_pair) / found.error**2))
    low, high = (found.value + stretch * (end - found.value) for end in (found.low, found.high))
    influence = Influence(np.asarray(bridges), by_bridge)
    return replace(found, low=low, high=high, error=stretch * found.error, influence=influence)
