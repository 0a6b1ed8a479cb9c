"""The tuning and feature claims compare the right things, and say which."""

from functools import cache

import pandas as pd
import pytest

from recallscope.commonsense.features.tables import FEATURE_PRECISION, TUNED_FEATURE_PRECISION
from recallscope.report.claims.rows import claim_row, contrast_rows
from recallscope.report.statistics import Estimate
from recallscope.summary.claims import EVERY_CLAIM, findings
from recallscope.tuning.tables import SSFT_DIFFERENCES
from tests.report.claims.simulated_commonsense import simulate
from tests.report.sample import frame


@cache
def study():
    return simulate(1, 0, items=200)


def judge(name, tables):
    ((model, finding),) = findings(tables, [claim for claim in EVERY_CLAIM if claim.name == name])
    return claim_row(model, finding), {row["test"]: row for row in contrast_rows(model, finding)}


@pytest.mark.parametrize(
    ("trained_on", "inside", "outside", "beyond_sft"),
    [
        ("strategyqa", 90.0 - 86.9, 81.9 - 80.3, 81.9 - 77.6),  # Table 10
        ("commonsenseqa", 79.4 - 68.3, 64.8 - 63.1, 64.8 - 61.5),  # Table 7
        ("winogrande", 74.3 - 53.4, 63.8 - 61.3, 63.8 - 60.0),  # Table 8
        ("socialiqa", 75.1 - 67.9, 62.5 - 59.0, 62.5 - 59.8),  # Table 9
    ],
)
def test_the_papers_own_results_replicate(trained_on, inside, outside, beyond_sft):
    rows = [
        {"model": "m", "trained_on": trained_on, "against": against, "domain": domain, "items": "all"}
        | Estimate(points / 100, error=0.002, n=9000).with_clusters(9000).columns()
        for against, domain, points in [
            ("base", "in", inside),
            ("base", "out", outside),
            ("sft", "out", beyond_sft),
        ]
    ]
    for name in ("ssft_beats_base", "ssft_beats_sft_outside"):
        assert (
            judge(name, {SSFT_DIFFERENCES: frame(SSFT_DIFFERENCES, rows)})[0]["replication"] == "replicates"
        )


def test_a_control_of_another_effect_than_its_contrasts_says_whose():
    _, tests = judge("ssft_beats_sft_outside", study())
    name = "accuracy on the other data sets, SSFT minus full tuning"
    row = tests[f"{name}, for SSFT's gain on the untuned model, beyond tuning random components"]
    lead = study()[SSFT_DIFFERENCES].set_index(["against", "domain", "items"]).estimate
    assert row["share"] == pytest.approx(lead["random", "out", "all"] / lead["base", "out", "all"])
    _, tests = judge("feature_precision_rises", study())
    name = "precision on 'strategyqa' questions, with CoT minus without"
    row = tests[f"{name}, for the precision with CoT, beyond another concept"]
    precision = study()[FEATURE_PRECISION].groupby("measure").estimate.first()
    assert row["share"] == pytest.approx(precision["cot_minus_other_concept"] / precision["cot"])


def test_features_after_tuning_are_judged_on_the_data_set_that_was_tuned_on():
    rows = study()[TUNED_FEATURE_PRECISION].query("dataset == 'strategyqa'").assign(trained_on="winogrande")
    both = pd.concat([rows.assign(estimate=0.0), rows.assign(dataset="winogrande", estimate=0.25)])
    _, tests = judge("feature_precision_rises", study() | {TUNED_FEATURE_PRECISION: both})
    after = {name: row["estimate"] for name, row in tests.items() if "SSFT" in name}
    assert after == {"precision on 'winogrande' questions, after SSFT minus before": 25}
