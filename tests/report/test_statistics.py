import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from recallscope.report.statistics import Estimate, bootstrap, mean, rate, rate_difference

RUNS = 300


def clustered(chance, count=30):
    """Clusters of one to six observations, and a shared effect for each."""
    clusters = np.repeat(np.arange(count), chance.integers(1, 7, count))
    return clusters, chance.normal(size=count)[clusters]


def a_mean(chance):
    clusters, shared = clustered(chance)
    return mean(0.4 + shared + chance.normal(size=len(shared)), clusters, seed=0), 0.4


def a_ratio(chance):
    clusters, shared = clustered(chance)
    before = 5 + chance.normal(size=len(shared))
    return bootstrap(np.divide, clusters, 0.9 * before + shared, before, seed=0), 0.9


def a_rate(chance):
    clusters, shared = clustered(chance)
    return rate(shared + chance.normal(size=len(shared)) > 1.8124, clusters, seed=0), 0.1


def a_paired_difference(chance):
    clusters, shared = clustered(chance)
    first, second = (side * shared + chance.normal(size=len(shared)) for side in (1, -1))
    return rate_difference((first > 0) * 1.0 - (second > 0.7416), clusters, seed=0), 0.2


@pytest.mark.parametrize("simulate", [a_mean, a_ratio, a_rate, a_paired_difference])
def test_intervals_cover_a_known_effect_about_95_percent_of_the_time(simulate):
    chance = np.random.default_rng(1)
    covered = [
        estimate.low <= truth <= estimate.high for estimate, truth in (simulate(chance) for _ in range(RUNS))
    ]
    assert 0.92 <= np.mean(covered) <= 0.985


def test_no_observations_give_a_missing_value_and_no_spread_is_not_certainty():
    assert rate(pd.Series([None], dtype="boolean"), ["a"], seed=0) == Estimate()
    assert rate([], [], seed=0).n == 0
    none = rate([0] * 10, range(10), seed=0)
    assert none.low == 0 < 0.25 < none.high
    assert rate_difference([0] * 10, range(10), seed=0).high > 0.2


@pytest.mark.parametrize(("hits", "n"), [(0, 20), (1, 25), (1, 40), (9, 25), (10, 25), (25, 25)])
def test_a_rates_test_agrees_with_its_interval(hits, n):
    estimate = rate(np.arange(n) < hits, range(n), seed=0)
    assert (estimate.p_below(0.2) < 0.025) == (estimate.high < 0.2)
    assert (estimate.p_above(0.2) < 0.025) == (estimate.low > 0.2)


def test_a_rate_at_its_threshold_gets_a_verdict_at_most_5_percent_of_the_time():
    estimates = [rate(np.arange(25) < hits, range(25), seed=0) for hits in range(26)]
    judged = [min(estimate.p_above(0.2), estimate.p_below(0.2)) < 0.025 for estimate in estimates]
    assert 0 < binom.pmf(range(26), 25, 0.2) @ judged <= 0.05
