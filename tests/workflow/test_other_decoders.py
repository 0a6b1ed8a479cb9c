"""What is planned for a model whose neurons cannot be read, or that cannot think."""

import shutil

import pytest
from huggingface_hub import constants

from recallscope import read_results
from recallscope.tables.parquet import read_provenance
from tests.scripted_hub import hub_with
from tests.tiny import save_tiny_model
from tests.twohop.planted import save_planted_model
from tests.workflow.project import OFFLINE, clone, planned, settings_file, snakemake
from tests.workflow.tiny_project import TinyProject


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


def test_a_model_can_be_kept_to_the_bridge_study(project):
    shutil.copytree(project / "llama", project / "large")
    settings = with_models(project, "llama", "large", per_model={"large": {"bridge_only": True}})
    jobs = planned(project, "twohop", *settings, env=OFFLINE)
    small, large = (
        {job.rule for job in jobs if job.wildcards.get("model") == name} for name in ("llama", "large")
    )
    assert "measure_bridge" in small & large and {"locate_facts", "intervene"} <= small - large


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


def test_a_real_run_asks_the_hub_what_a_model_allows(project, tmp_path, monkeypatch):
    with hub_with({"config.json": b'{"model_type": "mixtral"}'}, monkeypatch, tmp_path / "hub"):
        hub = {"HF_ENDPOINT": constants.ENDPOINT, "HF_HUB_CACHE": constants.HF_HUB_CACHE}
        env = OFFLINE | hub | {"HF_HUB_OFFLINE": "0"}
        printed = snakemake(project, "locate", *with_models(project, "owner/name"), env=env, succeeds=False)
    assert "`locate` needs heads or neurons, and name is a 'mixtral' model" in printed


def test_a_study_of_unlike_models_ends_with_a_report_on_each(tmp_path):
    project = TinyProject(tmp_path / "project", save_planted_model(tmp_path / "model"))
    save_tiny_model("gpt2", project.folder / "blank")
    project.set("models", {"opaque": {"source": "second", "family": "other"}})
    project.set("twohop.models", ["planted", "blank", "opaque"])
    project.set("twohop.cohort.size", 2)
    project.set("twohop.bridge.size", 2)
    project.run()
    page, results = (project.results / "report/index.html").read_text(), project.results
    assert "blank knows none of the chains" in page and "so it gets only the bridge study" in page
    assert set(read_results(results, "kn_scores").model) == {"planted"}
    followed = read_results(results, "bridge").groupby("model").n.max()
    assert followed.to_dict() == {"planted": 2, "opaque": 2, "blank": 0}
    known = read_results(results, "model_differences").query("measure == 'known' and reference == 'planted'")
    assert dict(zip(known.model, known.estimate, strict=True)) == {"blank": -1, "opaque": 0}
    made_with = read_provenance(results / "tables/model_differences.parquet")["models"]["planted"]
    assert made_with["no_cot_prompts"] == "plain questions and answers" and made_with["revision"]

    project.set("twohop.models", ["opaque"])
    project.run()
    assert "needs heads or neurons" in (results / "report/index.html").read_text()
