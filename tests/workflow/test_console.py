"""What a run prints."""

import re

import pytest

from recallscope.doctor.plan import jobs_in
from tests.twohop.planted import save_planted_model
from tests.workflow.tiny_project import TinyProject

PIN = "results/models/planted.parquet"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_planted_model(tmp_path_factory.mktemp("model"))


@pytest.fixture
def project(tmp_path, model):
    return TinyProject(tmp_path / "project", model, draws=False)


def logged(project):
    return max(project.folder.glob(".snakemake/log/*.log")).read_text()


def test_a_run_counts_its_jobs_and_tells_its_finding_again_when_up_to_date(project):
    printed = project.run("bridge")
    progress, _, ending = printed.partition("The results are in")
    total = len(jobs_in(logged(project))) + 1  # the target makes no file
    assert f"Jobs to run: {total}." in progress
    counts = re.findall(r"^[\d:]{8} \[(\d+)/(\d+)\] finished \w+", progress, re.MULTILINE)
    assert counts == [(str(done + 1), str(total)) for done in range(total)]
    assert "] finished ask_facts (planted, shard 0)\n" in progress
    assert " ask_facts (planted, shard 0): single-hop questions: " in progress
    assert ".parquet" not in progress
    # A forked script has no benchmark, which Snakemake warns of.
    untimed = re.findall(r"^(?![\d:]{8} |Benchmark).+", progress, re.MULTILINE)
    assert len(untimed) <= 4, untimed

    ending = ending.partition("Complete log")[0]
    assert "What was found" in ending
    again = project.run("bridge")
    assert "Nothing to be done" in again and again.endswith(ending)
    assert "The results are in" not in project.run("bridge", "--dry-run")


def test_verbose_shows_each_job_in_full(project):
    printed = project.run(PIN, "--verbose")
    assert [job.rule for job in jobs_in(printed)] == ["fetch_model"] and "    reason: " in printed


def test_a_failed_job_shows_its_error_and_its_log(project):
    project.write_old("chains.csv", "subject,answer\ntown0,tongue0\n")
    printed = project.run("dataset", succeeds=False)
    log = "results/logs/read_chains.log"
    error = (project.folder / log).read_text().splitlines()[-1]
    assert "relation1" in error and error in printed
    assert "Error in rule read_chains" in printed and f"log: {log}" in printed
    assert "    input: " not in printed and "    input: " in logged(project).partition("Error in rule")[2]
