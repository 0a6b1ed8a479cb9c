"""A user's experiment before any job runs. test_options.py runs it."""

import re
import sys

import pytest

from recallscope import RecallscopeError, experiment
from recallscope.bundle import ROOT
from recallscope.registry import load_experiments
from tests.workflow.example import FILES, PAGE, edit, write_example
from tests.workflow.project import run, snakemake


def test_the_example_is_under_80_lines():
    assert len(FILES) == 6
    assert sum(text.count("\n") for text in FILES.values()) < 80


def test_the_pages_list_every_building_block():
    api = (ROOT / "docs" / "api.md").read_text("utf-8").split("## Parts of an experiment")[1].split("##")[0]
    assert sorted(re.findall(r"`(\w+)`", api)) == sorted(experiment.__all__)
    for name in experiment.__all__:
        assert getattr(experiment, name) and re.search(rf"^\|[^|]*`{name}\b", PAGE, re.MULTILINE)


def test_the_names_promised_to_rule_files_exist_and_planning_stays_light(fresh):
    rows = re.findall(r"^\| (`.*?) \|", PAGE.split("## In `rules.smk`")[1].split("##")[0], re.MULTILINE)
    names = re.findall(r"`(\w+)", " ".join(rows))
    assert "parts" in names
    edit(write_example(fresh) / "hints/rules.smk", "COHORT = ", f"PROMISED = {', '.join(names)}\nCOHORT = ")
    printed = run(fresh, sys.executable, "-X", "importtime", "-m", "snakemake", "hints", "--dry-run")
    imported = {line.rpartition("|")[2].strip() for line in printed.splitlines()}
    assert "recallscope.experiment" in imported and not imported & {"torch", "matplotlib"}
    assert "rule ask_with_hints:" in printed


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def gain(chains):", "def gain(chains)", r"experiment.py, line \d+: SyntaxError: expected ':'"),
        ("rate=number", "rate=numbre", r"experiment.py, line 6: NameError: name 'numbre'"),
        ("HINTS = ", "", "declares no Experiment"),
        ('{"hints": [', '{"other": [', r"needs a caption, and there is no \S+captions/other.rst"),
        ('{"hints": [', '{"accuracy": [', "there is a figure named 'accuracy' already"),
        ("claims=[HELPS]", 'leading=["hint"]', "`leading` names 'hint', which is none of its figures"),
        ("tables/hints", "tables/accuracy", "there is a table named 'accuracy' already"),
        ("tables/hints", "tables/claims", "clashes with 'tables/claims.parquet'"),
        ("hints/{model}/replies", "twohop/{model}/cohort", "clashes with 'twohop/{model}/cohort.parquet'"),
        ("tables/hints", "mine/hints", "must be tables/NAME.parquet"),
        ('"hint_helps"', '"upper_layers"', "there is a claim named 'upper_layers' already"),
        ('"hints", "twohop"', '"scores", "twohop"', "there is an experiment named 'scores' already"),
        ('"hints", "twohop"', '"hints", "commonsense"', "'commonsense' is not in the setting `studies`"),
        ('"hint_helps", "twohop"', '"hint_helps", "two-hop"', "must be of its experiment's study"),
        ('"model": MODEL, ', "", "needs a column `model`"),
    ],
)
def test_a_mistake_in_the_declaration_is_named(tmp_path, old, new, message):
    edit(write_example(tmp_path) / "hints/experiment.py", old, new)
    with pytest.raises(RecallscopeError, match=message):
        load_experiments([tmp_path / "hints"], ["twohop"])


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("hints/experiment.py", '"hints", "twohop"', '"report", "twohop"', "target named 'report' already"),
        ("hints/rules.smk", "rule summarise_hints", "rule hints", "hints is already used by another rule"),
        ("hints/rules.smk", "COHORT = ", "MODELS = []\nCOHORT = ", "another rule file has 'MODELS' already"),
        ("hints/rules.smk", "out(HINTS.REPLIES)", "'{model}.x'", "which the claim 'hint_helps' reads"),
        ("hints/rules.smk", "/cohort.", "/cohorts.", "Did you mean 'twohop/{model}/cohort.parquet'?"),
        ("config/config.yaml", "tokens", "token", "no such setting. Did you mean 'tokens'?"),
    ],
)
def test_a_mistake_among_the_rules_stops_the_run(fresh, file, old, new, message):
    edit(write_example(fresh) / file, old, new)
    printed = snakemake(fresh, "--dry-run", succeeds=False)
    assert message in printed and "Traceback" not in printed
