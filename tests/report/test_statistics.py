import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from recallscope.report.statistics import (
    MANY_CLUSTERS,
    Estimate,
    bootstrap,
    gap,
    mean,
    rate,
    rate_difference,
    share,
)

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


def a_gap(chance):
    clusters, shared = clustered(chance, 40)
    first, second = (
        np.where(chance.random(len(shared)) < 0.6, shared + chance.normal(size=len(shared)) > line, np.nan)
        for line in (0, 0.7416)
    )
    return gap(first, second, clusters, seed=0, rates=True), 0.2


def a_share(chance):
    """The two vary together, and would give too wide an interval if taken for independent."""
    clusters, shared = clustered(chance)
    total = 3 + shared + chance.normal(size=len(shared))
    part = 0.6 * total + 0.3 * chance.normal(size=len(shared))
    return share(*(mean(1 + each, clusters, seed=0) for each in (part, total)), origin=1), 0.6


@pytest.mark.parametrize("simulate", [a_mean, a_ratio, a_rate, a_paired_difference, a_gap, a_share])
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


def test_the_bootstrap_is_the_plain_one_whether_or_not_its_draws_were_kept():
    clusters, values = clustered(np.random.default_rng(0))
    names = [f"Q{each}" for each in clusters]
    groups = pd.Series(values).groupby(names).agg(["sum", "size"])
    weights = np.random.default_rng(7).multinomial(30, np.full(30, 1 / 30), 2000)
    error = np.std(weights @ groups["sum"] / (weights @ groups["size"]), ddof=1) * (30 / 29) ** 0.5
    assert [mean(values, names, seed=7).error for _ in range(2)] == pytest.approx([error] * 2, rel=1e-12)


def test_the_sampler_for_many_clusters_agrees_with_the_plain_one_within_the_noise_of_the_draws():
    count = MANY_CLUSTERS + 1
    clusters, values = clustered(np.random.default_rng(0), count)
    groups = pd.Series(values).groupby(clusters).agg(["sum", "size"])
    weights = np.random.default_rng(7).multinomial(count, np.full(count, 1 / count), 2000)
    plain = np.std(weights @ groups["sum"] / (weights @ groups["size"]), ddof=1)
    found = mean(values, clusters, seed=7)
    assert found.value == pytest.approx(values.mean())
    assert found.error == pytest.approx(plain, rel=0.07)  # three standard errors of their ratio
    assert mean(values + 100, clusters, seed=7).error == pytest.approx(found.error)


def test_a_share_of_an_unclear_effect_has_no_interval():
    unclear = share(Estimate(1, error=0.1, n=50, clusters=50), Estimate(2, error=1.5, n=50, clusters=50))
    assert unclear.value == 0.5
    assert np.isnan([unclear.low, unclear.high]).all()


def test_a_rate_in_percent_is_tested_like_the_share():
    plain = rate(np.arange(40) < 12, range(40), seed=0)
    assert plain.percent().p_above(20) == pytest.approx(plain.p_above(0.2))
