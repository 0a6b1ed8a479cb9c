"""A results folder of release 0.1.0 continues."""

import os
import shutil
import tarfile
from pathlib import Path

import pytest
import yaml
from pandas.testing import assert_frame_equal

from recallscope import load_model, read_results
from recallscope.config.twohop import TwoHop
from recallscope.tables.catalogue import declared
from recallscope.tables.parquet import EDITION, read_provenance, read_table
from recallscope.twohop.pipeline import run_steps
from tests.workflow.project import clone, planned, snakemake

RAW = {
    "knowledge": "planted/knowledge",
    "neurons": "planted/knowledge_neurons.parquet",
    "sets": "planted/neuron_sets.parquet",
    "baselines": "planted/baselines",
    "answers": "planted/answers",
    "scores": "planted/scores",
    "edited": "planted/edited",
    "context_scores": "planted/context_scores",
    "classes": "shortcut_classes.parquet",
}


@pytest.fixture
def study(tmp_path):
    """As a copy leaves it: every table is newer than today's scripts and than its inputs."""
    folder = clone(tmp_path / "study")
    with tarfile.open(Path(__file__).with_name("study.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    config = folder / "config/config.yaml"  # a base model got questions then, and gets clozes by default now
    config.write_text(config.read_text().replace("prompts: {", "prompts: {cloze: false, "))
    (folder / "copied").touch()
    now = (folder / "copied").stat().st_mtime
    for path in folder.glob("results/**/*"):
        os.utime(path, (now, now))
    return folder


def saved_keys(folder):
    """The scope and key of each saved reply, as often as it was computed."""
    logs = folder.glob("results/cache/replies/*/*.log")
    return [(log.parent.name, line.split()[2]) for log in logs for line in log.read_text().splitlines()]


def test_with_snakemakes_records_it_plans_what_a_fresh_run_does(study):
    continued = sorted(job.rule for job in planned(study))
    shutil.rmtree(study / "results")
    assert continued == sorted(job.rule for job in planned(study))


def test_without_them_it_ends_as_a_fresh_run_does_and_asks_nothing_twice(study):
    shutil.rmtree(study / ".snakemake")
    before, results = saved_keys(study), study / "results"
    quick = "--config", "twohop={calibration: {testbeds: []}}"
    snakemake(study, "--cores", "1", *quick)

    for path in results.rglob("*.parquet"):
        stored = read_provenance(path)
        assert stored["edition"] == EDITION, path
        assert list(read_table(path)) == list(declared()[stored["table"]].columns)
    assert all(path.stat().st_size for path in [*results.glob("figures/*"), results / "report/index.html"])

    after = saved_keys(study)
    assert len(after) == len(set(after)) and {scope for scope, _ in after} == {scope for scope, _ in before}
    asked = (results / "logs/ask_facts/planted/0.log").read_text()
    assert "12 of 48 were already saved" in asked  # the others are worded otherwise today

    model = load_model(study / "planted")
    model.name = "planted"
    settings = TwoHop.model_validate(yaml.safe_load((study / "config/config.yaml").read_text())["twohop"])
    data = {
        name: read_table(results / f"dataset/{name}.parquet") for name in ("chains", "facts", "questions")
    }
    fresh = run_steps(model, settings, data)
    for name, place in RAW.items():
        path = results / "twohop" / place
        assert len(fresh[name])
        assert_frame_equal(read_table(*(path.rglob("*.parquet") if path.is_dir() else [path])), fresh[name])
    assert planned(study, *quick) == []


def test_its_tables_are_read_as_they_are_and_a_dry_run_touches_none(study):
    def times():
        return {path: path.stat().st_mtime_ns for path in study.glob("results/**/*")}

    before = times()
    assert planned(study) and times() == before
    assert len(read_results(study / "results", "cohort")) == 6
