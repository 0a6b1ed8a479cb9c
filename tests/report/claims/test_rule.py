"""The rule that knows no particular claim."""

from dataclasses import replace

import numpy as np
import pytest

from recallscope.report.claims.declare import Check, Claim, Contrast, Control, at_most
from recallscope.report.claims.evidence import Evidence
from recallscope.report.claims.rows import claim_row
from recallscope.report.claims.rule import Levels, needed_n, replication
from recallscope.report.claims.verdicts import holm, judge
from recallscope.report.statistics import Estimate, mean, rate
from tests.report.test_statistics import clustered


def near(value, error=1.0, clusters=40):
    return Estimate(value, value - 2 * error, value + 2 * error, error, 100, clusters)


def measured(value, error=1.0, clusters=40, **options):
    """The paper's effect is 10."""
    return Contrast("x", near(value, error, clusters), **({"paper": [10]} | options))


def claim(name, *contrasts, **options):
    return Claim(name, "commonsense", "", lambda _: contrasts, [], **options)


def rows(*claims):
    return [claim_row("m", finding) for finding in judge([(each, Evidence({})) for each in claims])]


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])


@pytest.mark.parametrize(
    ("contrasts", "answer", "verdict", "reason"),
    [
        ([measured(10)], "replicates", "supported", "Every contrast"),
        ([measured(30)], "replicates", "supported", "Every contrast"),
        ([measured(-10, direction="below", paper=[-10])], "replicates", "supported", "Every contrast"),
        ([measured(5, paper=[-3, 5, 20])], "replicates", "supported", "Every contrast"),
        ([measured(4)], "smaller than reported", "supported", "It holds, but the paper's effect is excluded"),
        ([measured(3, error=2)], "smaller than reported", "inconclusive", "The paper's effect is excluded"),
        ([measured(6, kind="size")], "smaller than reported", "contradicted", "is 6, against 10"),
        ([measured(-6, kind="size")], "absent", "contradicted", "excluded"),
        ([measured(0)], "absent", "contradicted", "clearly short of 5"),
        ([measured(0, margin=1, paper=[])], "underpowered", "inconclusive", "Too little data"),
        ([measured(0, clusters=400, paper=[])], "absent", "contradicted", "clearly short of 5"),
        ([measured(-5)], "reversed", "contradicted", "other way"),
        ([measured(1, threshold=6)], "reversed", "contradicted", "x is 1, clearly below 6."),
        ([measured(10), measured(-5)], "reversed", "contradicted", "other way"),
        ([measured(10), measured(-5, decides=False)], "replicates", "supported", "Every contrast"),
        ([measured(10), measured(5, error=5)], "underpowered", "inconclusive", "would do"),
        ([measured(10), Contrast("y", Estimate())], "underpowered", "inconclusive", "no observations of y"),
        ([measured(10, clusters=19)], "underpowered", "inconclusive", "has 19"),
        ([measured(-10, clusters=19)], "underpowered", "inconclusive", "has 19"),
        ([measured(9, error=4.2)], "underpowered", "inconclusive", "number of findings"),
        ([measured(0, kind="bound", threshold=-5)], "replicates", "supported", "Every contrast"),
        ([measured(-5, kind="bound", threshold=-5)], "underpowered", "inconclusive", "Too little data"),
        ([Contrast("x", Estimate())], "not run", "not run", "no observations for it. It needs more."),
        ([], "not run", "not run", "no observations for it. It needs more."),
    ],
)
def test_replication(contrasts, answer, verdict, reason):
    row, _ = rows(claim("a", *contrasts, needs="It needs more."), claim("b", measured(0, error=9)))
    assert (row["replication"], row["verdict"]) == (answer, verdict)
    assert reason in row["reason"]
    assert ("It needs" in row["reason"]) == (verdict == "not run")


@pytest.mark.parametrize(
    ("left", "answer", "verdict", "reason"),
    [
        ([], "no further control", "supported", "Every contrast replicates."),
        ([near(18)], "specific", "supported", "passes every control."),
        ([near(18), near(4)], "partly specific", "supported", "only 20% of the effect is left"),
        ([near(18), near(1)], "not specific", "inconclusive", "A control fails: 5% of the effect"),
        ([near(-9)], "not specific", "inconclusive", "A control fails"),
        ([near(9, error=8)], "undecided", "inconclusive", "Too little data"),
        ([near(18, clusters=19)], "undecided", "inconclusive", "Too little data"),
        ([Estimate()], "undecided", "inconclusive", "Too little data"),
    ],
)
def test_specificity(left, answer, verdict, reason):
    (row,) = rows(claim("a", measured(20, controls=[Control("beyond y", each) for each in left])))
    assert (row["replication"], row["specificity"], row["verdict"]) == ("replicates", answer, verdict)
    assert reason in row["reason"]


@pytest.mark.parametrize(
    ("failed", "answer", "verdict"),
    [
        (False, "valid", "supported"),
        (True, "placebo passes", "inconclusive"),
        (None, "unchecked", "inconclusive"),
    ],
)
def test_validity(failed, answer, verdict):
    checks = [Check("fine", near(0), "", False), Check("z", near(0), "", failed)]
    (row,) = rows(claim("a", measured(10, checks=checks)))
    assert (row["validity"], row["verdict"]) == (answer, verdict)


def test_exactly_the_limit_is_within_it():
    broken = (rate(np.arange(20) < count, range(20), seed=0).percent() for count in (3, 4))
    assert [at_most("", each, 15).failed for each in broken] == [False, True]


def test_only_primary_claims_with_enough_data_share_the_error_rate():
    close, other = claim("a", measured(9, error=4.2)), claim("b", measured(0, error=9))
    assert rows(close, other)[0]["verdict"] == "inconclusive"
    for spared in (
        replace(other, primary=False),
        claim("b", measured(0, clusters=5)),
        claim("b", measured(10)),
    ):
        assert rows(close, spared)[0]["verdict"] == "supported"
    assert rows(replace(close, primary=False), other)[0]["verdict"] == "supported"


def test_a_null_effect_is_supported_in_at_most_5_percent_of_tables_and_a_real_one_is_found():
    chance, false, found = np.random.default_rng(2), [], []
    for _ in range(150):
        claims = []
        for name, effect in zip("abcd", [1.5, 0, 0, 0], strict=True):
            clusters, shared = clustered(chance)
            claims.append(claim(name, Contrast("", mean(effect + shared, clusters, seed=0))))
        real, *nulls = (row["verdict"] for row in rows(*claims))
        found.append(real == "supported")
        false.append("supported" in nulls)
    assert np.mean(false) <= 0.05
    assert np.mean(found) > 0.95


@pytest.mark.parametrize("is_rate", [False, True])
def test_the_needed_n_finds_the_papers_effect_about_80_percent_of_the_time(is_rate):
    chance, levels = np.random.default_rng(3), Levels(0.005, 0.005, 0.005)

    def run(n):
        if is_rate:
            found = rate(chance.random(n) < 0.28, range(n), seed=0).percent()
            return Contrast("", found, paper=[28], threshold=20)
        return Contrast("", mean(chance.normal(0.2, 1, n), range(n), seed=0), paper=[0.2])

    needed = int(np.median([needed_n(run(60), levels) for _ in range(20)]))
    assert 0.72 <= np.mean([replication(run(needed), levels) == "replicates" for _ in range(200)]) <= 0.88


def test_a_run_that_had_the_power_and_is_undecided_needs_more_than_it_has():
    undecided = measured(-4, kind="bound", threshold=-5)
    assert replication(undecided, Levels()) == "underpowered"
    assert needed_n(undecided, Levels()) == pytest.approx(100 * 2.87**2, rel=0.01)
