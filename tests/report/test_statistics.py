import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from recallscope.report.claims.findings import FINDINGS
from recallscope.report.claims.verdicts import Comparison, claims, holm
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


def test_a_null_effect_is_supported_in_at_most_5_percent_of_tables_and_a_real_one_is_found():
    chance, names = np.random.default_rng(2), list(FINDINGS)[:4]
    false, found = [], []
    for _ in range(RUNS // 2):
        evidence = {}
        for name, effect in zip(names, [1.5, 0, 0, 0], strict=True):
            clusters, shared = clustered(chance)
            evidence["m", name] = [Comparison("", mean(effect + shared, clusters, seed=0))]
        real, *nulls = (row["verdict"] for row in claims(evidence))
        found.append(real == "supported")
        false.append("supported" in nulls)
    assert np.mean(false) <= 0.05
    assert np.mean(found) > 0.95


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


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


def measured(value, clusters=40, **options):
    return Comparison("x", Estimate(value, value - 2, value + 2, 1.0, 100, clusters), **options)


@pytest.mark.parametrize(
    ("comparisons", "verdict", "reason"),
    [
        ([measured(5), measured(4, control=True)], "supported", "Every"),
        ([measured(-5, direction="below")], "supported", "Every"),
        ([measured(5, threshold=10)], "contradicted", "other way"),
        ([measured(5), measured(-5)], "contradicted", "other way"),
        ([measured(5), measured(1)], "inconclusive", "A main comparison does not"),
        ([measured(5), measured(-5, control=True)], "inconclusive", "A control does not"),
        ([measured(5), Comparison("x", Estimate(), control=True)], "inconclusive", "A control has 0"),
        ([measured(9, clusters=19)], "inconclusive", "has 19"),
        ([measured(-9, clusters=19)], "inconclusive", "has 19"),
        ([measured(2.2)], "inconclusive", "number of findings"),
        ([Comparison("x", Estimate())], "not run", "no observations"),
        ([], "not run", "no observations"),
    ],
)
def test_the_verdict_rule(comparisons, verdict, reason):
    row, _ = claims({("m", "scores_fall"): comparisons, ("m", "upper_layers"): [measured(0)]})
    assert row["verdict"] == verdict
    assert reason in row["reason"]


def test_a_finding_that_was_not_run_says_what_it_needs():
    absent, present = claims({("a", "ssft_matches_sft"): [], ("b", "ssft_matches_sft"): [measured(5)]})
    assert "tuning.methods" in absent["reason"]
    assert "tuning.methods" not in present["reason"]
