"""What is planned for a model whose neurons cannot be read, or that cannot think."""

import pytest

from tests.workflow.project import OFFLINE, clone, planned, settings_file, snakemake


@pytest.fixture
def project(tmp_path):
    """Planning reads only the configuration."""
    folder = clone(tmp_path / "clone")
    for name in ("llama", "mixtral"):
        (folder / name).mkdir()
        (folder / name / "config.json").write_text(f'{{"model_type": "{name}"}}')
        (folder / name / "tokenizer_config.json").write_text('{"chat_template": "{{ messages }}"}')
    return folder


def with_models(folder, *names, **twohop):
    studies = {"twohop": {"models": list(names), **twohop}, "commonsense": {"models": list(names)}}
    return "--configfile", settings_file(folder, **studies)


def test_only_what_applies_to_a_model_is_planned_for_it(project):
    jobs = planned(project, *with_models(project, "llama", "mixtral"), env=OFFLINE)
    llama, mixtral = (
        {job.rule for job in jobs if job.wildcards.get("model") == name} for name in ("llama", "mixtral")
    )
    assert {"fetch_model", "ask_facts", "choose_cohort", "measure_bridge"} <= mixtral
    assert {"locate_facts", "measure_scores", "intervene", "trace_items", "tune"} <= llama - mixtral
    assert {"compare_models", "write_report"} <= {job.rule for job in jobs}


@pytest.mark.parametrize(
    ("target", "twohop", "message"),
    [
        ("locate", {}, "`locate` needs heads or neurons, and mixtral is a 'mixtral' model"),
        ("filter", {"promptings": ["thinking"]}, "`thinking` needs a reasoning model"),
    ],
)
def test_what_cannot_apply_is_refused_before_any_job(project, target, twohop, message):
    printed = snakemake(project, target, *with_models(project, "mixtral", **twohop), succeeds=False)
    assert message in printed and not (project / "results" / "logs").exists()
