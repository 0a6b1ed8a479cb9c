"""Exactly which rules rerun when a setting changes: the table of docs/rerunning.md."""

import pytest

from tests.workflow.project import planned, settings_file, snakemake

pytestmark = pytest.mark.xdist_group("finished")

# Each is a rule, with everything that follows it.
PAGE = {"write_report"}
TABLES = {"export_tables"} | PAGE
CLAIMS = {"judge_claims"} | TABLES
SHORTCUTS = {"classify_shortcuts", "summarise_shortcuts", "cross_bridge", "break_down"} | CLAIMS
INTERVENE = {"intervene", "summarise_interventions", "break_down"} | CLAIMS
CONFLICTS = {"measure_conflicts", "summarise_conflicts"} | CLAIMS
SCORES = {"measure_scores", "summarise_scores"} | INTERVENE | SHORTCUTS
SELECT = {"select_neurons", "summarise_neurons", "measure_baselines"} | SCORES | CONFLICTS
LOCATE = {"locate_facts", "locate_passwords"} | SELECT
COHORT = {"choose_cohort", "account_for_rows", "summarise_filter"} | LOCATE
BRIDGE = {"measure_bridge", "summarise_bridge", "cross_bridge"} | CLAIMS
DONORS = {"choose_donors"} | BRIDGE
TESTBEDS = {"run_testbed", "summarise_calibration"} | TABLES
ASK = {"ask_facts"} | COHORT | DONORS
QUESTIONS = {"write_questions", "write_reserve", "summarise_dataset"} | ASK

TUNED_FEATURES = {"judge_tuned_features", "tuned_feature_table", "tuned_feature_figure"} | CLAIMS
JUDGE_FEATURES = {"judge_features", "feature_tables", "feature_figures"} | TUNED_FEATURES
READ_FEATURES = {"read_features", "read_tuned_features"} | JUDGE_FEATURES
AUTOENCODERS = {"train_autoencoders"} | READ_FEATURES
SSFT = {"ssft_tables", "ssft_figures"} | CLAIMS
EVALUATE = {"evaluate_base", "evaluate_tuned"} | SSFT
TUNE = {"tune", "evaluate_tuned", "read_tuned_features"} | SSFT | TUNED_FEATURES
TRACE_TABLES = {"trace_tables", "trace_figures"} | CLAIMS
PROBE = {"probe_heads", "judge_traces"} | TRACE_TABLES
TRACE = {"trace_items", "account_for_rows", "rank_components"} | PROBE | TUNE | AUTOENCODERS
ANCHORS = {"anchors"} | TRACE | EVALUATE
ANSWERS = {"commonsense_answers"} | ANCHORS
ITEMS = {"items", "given_rationales"} | ANSWERS

RERUNS = {
    "seed": (1, {"find_chains"} | QUESTIONS | ITEMS | TESTBEDS),
    "runtime.dtype": ("bfloat16", {"fetch_model", "check_tuning"} | ASK | ANSWERS),
    "dataset.popularity.top": (20, {"find_chains"} | QUESTIONS),
    "dataset.size": (5, QUESTIONS),
    "twohop.prompts.shots": (3, ASK),
    "twohop.per_model": ({"HuggingFaceTB/SmolLM2-135M-Instruct": {"chains": 3}}, ASK),
    "twohop.filter.known_share": (0.75, COHORT | DONORS),
    "twohop.cohort.size": (3, COHORT),
    "twohop.bridge.reserve": (3, {"write_reserve"} | DONORS),
    "twohop.bridge.mapped": (1, BRIDGE),
    "twohop.locate.steps": (3, LOCATE | TESTBEDS),
    "twohop.selection.threshold": (0.25, SELECT | TESTBEDS),
    "twohop.sensitivity.sharings": ([0.5], SELECT),
    "twohop.placebos.nulls": (3, SCORES | TESTBEDS),
    "twohop.interventions.factor": (3, INTERVENE | TESTBEDS),
    "twohop.conflicts.promptings": (["no_cot", "few_shot"], CONFLICTS),
    "twohop.score.position": (
        "strict",
        {"summarise_scores", "summarise_interventions", "summarise_conflicts"} | SHORTCUTS | TESTBEDS,
    ),
    "twohop.shortcuts.tau": (0.6, SHORTCUTS | TESTBEDS),
    "commonsense.datasets": (
        {"demo": {"benchmark": "strategyqa", "source": "demo", "dev_share": 0.2}},
        ITEMS,
    ),
    "commonsense.rationale_tokens": (32, ANSWERS),
    "commonsense.counterfactuals.attempts": (2, ANCHORS),
    "commonsense.traced": (3, TRACE),
    "commonsense.key_heads.random_sets": (2, PROBE),
    "commonsense.related_share": (0.3, TRACE_TABLES),
    "features.training.k": (8, AUTOENCODERS),
    "features.contexts": (2, READ_FEATURES),
    "tuning.training.epochs": (2, TUNE),
    "tuning.evaluation_items": (3, EVALUATE),
}


def nested(key, value):
    name, _, rest = key.partition(".")
    return {name: nested(rest, value) if rest else value}


def rerun(finished, tmp_path, settings):
    """Each experiment's exports follow its tables, and count here as `export_tables`."""
    jobs = planned(finished, "--configfile", settings_file(tmp_path, **settings))
    return [job._replace(rule="export_tables") if job.rule.startswith("export_") else job for job in jobs]


@pytest.mark.parametrize("key", RERUNS)
def test_a_setting_reruns_what_it_affects_and_no_more(finished, tmp_path, key):
    value, expected = RERUNS[key]
    assert {job.rule for job in rerun(finished, tmp_path, nested(key, value))} == expected


def test_one_models_skipped_layers_rerun_its_localization(finished, tmp_path):
    settings = nested("twohop.per_model", {"HuggingFaceTB/SmolLM2-135M-Instruct": {"skip_layers": [0]}})
    assert {job.rule for job in rerun(finished, tmp_path, settings)} == LOCATE


def test_a_second_run_does_nothing(finished):
    assert "Nothing to be done" in snakemake(finished)


def test_how_jobs_are_run_reruns_nothing(finished, tmp_path):
    settings = {
        "cluster": {"account": "lab", "gpu_partition": "gpu", "gpu_gb": 40, "cpus": 2},
        "runtime": {"device": "cpu", "batch_gb": 2},
        "dataset": {"requests": {"timeout": 5}},
        "assistant": {"access": {"concurrency": 9}},
        "tuning": {"hardware": {"micro_batch": 1}},
    }
    assert rerun(finished, tmp_path, settings) == []


def test_another_model_leaves_the_first_ones_filter_and_localization_alone(finished, tmp_path):
    models = ["HuggingFaceTB/SmolLM2-135M-Instruct", "lab/second"]
    jobs = rerun(finished, tmp_path, {"twohop": {"models": models}})
    assert {job.wildcards["model"] for job in jobs if job.rule in ("fetch_model", "ask_facts")} == {"second"}
