"""The localizers' targets, through the real rules, on the model that is built by hand."""

import pandas as pd
import pytest

from recallscope import read_results
from recallscope.doctor.plan import jobs_in
from recallscope.report.groups import where
from tests.tiny import save_tiny_model
from tests.twohop.planted import save_planted_model
from tests.workflow.tiny_project import TinyProject

pytestmark = pytest.mark.xdist_group("localizers")
PAPERS = "integrated_gradients"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = TinyProject(
        tmp_path_factory.mktemp("project"), save_planted_model(tmp_path_factory.mktemp("model"))
    )
    save_tiny_model("llama3", project.folder / "random")
    planted = {"models": ["random"], "facts": 2, "shares": [0.1], "steps": 1}
    chosen = {"beside": ["mask"], "size": 2, "compared": [PAPERS, "mask"], "sizes": [1, 2], "in_report": True}
    project.set("twohop.localizers", chosen | {"planted": planted})
    project.set("twohop.interventions.controls", ["matched", "held_out"])
    project.run()
    return project


def test_the_comparison_finds_each_fact_and_spares_the_others(project):
    table = where(read_results(project.results, "localizers"), size=2).set_index(["measure", "localizer"])
    for measure, expected in [("held_out", 1), ("two_hop", 1), ("held_out_matched", 0), ("others", 0)]:
        assert table.estimate[measure].to_dict() == {PAPERS: expected, "mask": expected}
    assert set(table.n["margin"]) == {8} and (table.low["margin"] < 1).all()


def test_facts_are_planted_in_the_model_that_is_named_for_it(project):
    (tried,) = where(read_results(project.results, "planted_checks"), measure="learnt").itertuples()
    assert (tried.model, tried.n) == ("random", 2)


@pytest.mark.parametrize("name", ["kn_scores", "interventions", "control_gaps", "fact_checks", "conflicts"])
def test_a_papers_table_keeps_its_own_rows_and_its_twin_has_every_localizers(project, name):
    papers, twin = (read_results(project.results, each) for each in (name, f"{name}_by_localizer"))
    own, others = (where(twin, localizer=each).drop(columns="localizer") for each in (PAPERS, "mask"))
    pd.testing.assert_frame_equal(own, papers)
    assert len(twin) == 2 * len(papers) and others.n.sum() > 0


def test_another_localizers_neurons_break_its_chains_and_its_matched_ones_do_not(project):
    rows = where(
        read_results(project.results, "interventions_by_localizer"), localizer="mask", action="suppress"
    )
    assert rows.set_index("neurons").rate[["both", "matched"]].tolist() == [1, 0]


def test_the_report_shows_all_three(project):
    page = (project.results / "report/index.html").read_text()
    assert all(title in page for title in ("Effect against damage", "found again", "under each localizer"))


def test_other_sizes_rank_nothing_again(project):
    changed = project.run("localizers", "--dry-run", "--config", "twohop={localizers: {sizes: [3]}}")
    assert {job.rule for job in jobs_in(changed) if "export" not in job.rule} == {
        "try_localizer",
        "compare_localizers",
    }


def test_with_no_localizer_beside_the_papers_the_target_says_so(project):
    printed = project.run("by_localizer", "--config", "twohop={localizers: {beside: []}}", succeeds=False)
    assert "twohop.localizers.beside" in printed and "Traceback" not in printed
