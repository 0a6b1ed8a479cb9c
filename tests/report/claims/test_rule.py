import numpy as np
import pytest

from recallscope.report.claims.findings import FINDINGS
from recallscope.report.claims.verdicts import Comparison, claims, holm
from recallscope.report.statistics import Estimate, mean
from tests.report.test_statistics import RUNS, clustered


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
