"""The whole DAG on a real model, as tests/workflow/small.yaml sizes it."""

import pandas as pd
import pytest

from recallscope.tables.parquet import read_provenance

pytestmark = pytest.mark.xdist_group("finished")
MODEL = "SmolLM2-135M-Instruct"


@pytest.fixture
def results(finished):
    return finished / "results"


@pytest.mark.parametrize(
    "name",
    ["kn_scores", "accuracy", "interventions", "shortcuts", "conflicts", "heads", "lens", "ssft", "claims"],
)
def test_a_final_table_has_rows_and_says_what_made_it(results, name):
    path = results / "tables" / f"{name}.parquet"
    assert MODEL in set(pd.read_parquet(path).model)
    provenance = read_provenance(path)
    assert provenance["seed"] == 0
    assert len(provenance["models"][MODEL]["revision"]) == 40
    assert path.with_suffix(".csv").exists()


def test_the_followed_chains_are_true_and_have_neurons(results):
    chains = pd.read_parquet(results / "dataset" / "chains.parquet")
    cohort = pd.read_parquet(results / "twohop" / MODEL / "cohort.parquet")
    assert len(chains) == 4 and len(cohort) == 2 and set(cohort.chain_id) < set(chains.chain_id)
    assert ("Japan", "capital", "Tokyo") in zip(chains.bridge, chains.relation2, chains.answer, strict=True)
    neurons = pd.read_parquet(results / "twohop" / MODEL / "knowledge_neurons.parquet")
    assert set(neurons.fact_id) == {*cohort.fact1_id, *cohort.fact2_id}


def test_each_chain_is_either_enhanced_or_suppressed(results):
    table = pd.read_parquet(results / "tables" / "interventions.parquet")
    papers = table[table.neurons.isin(["hop1", "hop2", "both"]) & table.factor.isin([0, 2])]
    chains = papers.n + papers.collapsed + papers.cut_off
    assert chains.groupby(papers.neurons).sum().to_dict() == {"hop1": 2, "hop2": 2, "both": 2}
    assert (papers.rate.isna() == (papers.n == 0)).all()
    counted = papers[papers.n > 0]
    assert list(counted.rate) == list(counted.flipped / counted.n)


def test_the_bridge_study_accounts_for_every_chain(results):
    table = pd.read_parquet(results / "tables" / "bridge.parquet").set_index("path")
    steps = pd.read_parquet(results / "tables" / "bridge_attrition.parquet")
    assert list(table.index) == ["bridge", "answer", "bridge_alone", "placebo"]
    assert table.n["bridge_alone"] == steps.left.iloc[-1] == 4 - steps.removed.sum() >= 2
    assert table.total["bridge_alone"] > 1


def test_the_papers_tests_are_calibrated_and_the_page_says_so_beside_the_verdicts(results):
    table = pd.read_parquet(results / "tables" / "calibration.parquet").set_index("test")
    assert (table.n > 0).all()
    # Hop 1 is recalled in every chain of the mixture, and used in half.
    assert list(table.right[["bridge_alone", "suppress_both", "kn_score_hop1"]]) == [1, 1, 0.5]
    assert "The bridge alone: mixture 100%." in (results / "report" / "index.html").read_text()


def test_every_figure_is_written_twice_and_is_on_the_page(results):
    pictures = sorted((results / "figures").glob("*.png"))
    assert {"kn_scores", "interventions", "heads", "ssft_accuracy", "top_features"} <= {
        p.stem for p in pictures
    }
    for picture in pictures:
        assert picture.read_bytes().startswith(b"\x89PNG")
        assert picture.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert (results / "report" / "index.html").read_text().count("<figure") >= len(pictures)


def test_the_run_says_where_the_report_is(finished):
    assert "results/report/index.html" in (finished / "printed.txt").read_text()[-6000:]


def test_every_job_left_a_log_and_a_benchmark_and_nothing_half_written(results):
    def names(folder):
        files = (results / folder).rglob("*")
        return {path.relative_to(results / folder).with_suffix("") for path in files if path.is_file()}

    assert names("logs") == names("benchmarks")
    assert [path for path in results.rglob(".*") if path.name != ".checked"] == []
