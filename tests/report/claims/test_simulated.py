"""Every claim, on data in which the truth is known."""

import re
from functools import cache

import pandas as pd
import pytest

from recallscope.bundle import ROOT
from recallscope.report.claims.rows import claim_row, contrast_rows
from recallscope.report.groups import where
from recallscope.summary.claims import EVERY_CLAIM, findings
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS
from tests.report.claims import simulated_commonsense, simulated_twohop
from tests.report.claims.power import draws

pytestmark = pytest.mark.xdist_group("simulated")
NAMES = [claim.name for claim in EVERY_CLAIM]
# These say that little changes, so "no effect" puts them on their line, where nothing should be decided.
BOUNDS = ["distraction_is_harmless", "ssft_matches_sft"]


@cache
def judged(effect):
    """Both studies, large enough for the paper's smallest effects."""
    tables = simulated_twohop.simulate(effect, 0, chains=10_000, skew=0.3)
    found = list(findings(tables | simulated_commonsense.simulate(effect, 0, items=6000)))
    tests = CLAIM_TESTS.frame(row for each in found for row in contrast_rows(*each))
    return CLAIMS.frame(claim_row(*each) for each in found).set_index("claim"), tests


def answers(effect, name):
    return judged(effect)[0].loc[name, ["replication", "verdict"]].tolist()


@pytest.mark.parametrize("name", NAMES)
def test_the_papers_effect_replicates(name):
    assert answers(1, name) == ["replicates", "supported"]


@pytest.mark.parametrize("name", NAMES)
def test_no_effect_is_absent(name):
    assert answers(0, name) == (
        ["underpowered", "inconclusive"] if name in BOUNDS else ["absent", "contradicted"]
    )


@pytest.mark.parametrize("name", NAMES)
def test_the_opposite_effect_is_reversed(name):
    assert answers(-1, name) == ["reversed", "contradicted"]


def test_estimates_are_in_the_papers_units():
    rows = where(judged(1)[1], role="main").dropna(subset="paper_effect")
    assert len(rows) == 28
    assert rows.estimate.between(rows.paper_low - 3 * rows.error, rows.paper_high + 3 * rows.error).all()
    assert rows.log_odds_estimate.notna().equals(rows.test.str.match("ER |SR "))


def test_each_claim_names_the_tables_that_it_reads():
    tables = simulated_twohop.simulate(1, 0, chains=100) | simulated_commonsense.simulate(1, 0, items=50)
    for claim in EVERY_CLAIM:
        ((_, finding),) = findings(tables, [claim])
        assert finding.verdict != "not run"


def test_at_the_papers_size_a_contrast_replicates_if_it_has_the_power_and_else_is_underpowered():
    table = draws(1, 5)
    shares = pd.crosstab(
        [table.claim, table.contrast, table.power >= 0.9], table.replication, normalize="index"
    )
    powered, others = (shares.xs(flag, level="power") for flag in (True, False))
    assert len(powered) >= 25
    assert powered.replicates.min() >= 0.8
    # Llama-2-7B's own SR rises with zero-shot CoT, against the paper's claim.
    assert (others.replicates + others.underpowered).drop("cot_lowers_suppress").min() >= 0.8
    hard = where(table, contrast="ER of both hops minus hop 2")
    assert (hard.replication == "underpowered").mean() > 0.7
    assert (hard.needed_n.dropna() > hard.n[hard.needed_n.notna()]).all()
    headline = where(table, claim="third_are_recall_failures")
    assert (headline.verdict == "supported").mean() >= 0.8


def test_at_the_papers_size_no_effect_replicates_in_at_most_5_percent_of_draws():
    table = draws(0, 7)
    assert (table.replication == "replicates").groupby([table.claim, table.contrast]).mean().max() <= 0.05
    assert "supported" not in set(table.verdict)


def test_the_claim_that_the_docs_declare_is_judged():
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "claims.md").read_text("utf-8"), re.DOTALL)
    exec(code, declared := {})
    found = (next(findings(simulated_twohop.simulate(effect, 0), [declared["claim"]])) for effect in (1, 0))
    assert [finding.replication for _, finding in found] == ["replicates", "absent"]
