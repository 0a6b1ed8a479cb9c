"""What happens before any model is loaded: requests, and settings that cannot be used."""

import re
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml

from recallscope.bundle import ROOT
from recallscope.config.twohop import TwoHop
from tests.scripted_server import Answer, in_turn, serving
from tests.workflow import forked
from tests.workflow.project import OFFLINE, clone, planned, run, settings_file, snakemake

PAPER, EXTRAS = ROOT / "config" / "paper.yaml", ROOT / "config" / "paper_extras.yaml"


@pytest.fixture
def untouched(tmp_path):
    return clone(tmp_path / "clone", ROOT / "config" / "config.yaml")


def assert_states_its_cost(settings, jobs):
    stated = re.search(r"Cost: about (\d+) GPU hours", settings.read_text())[1]
    assert int(stated) == pytest.approx(sum(job.amount("gpu_minutes") for job in jobs) / 60, rel=0.1)


def test_the_papers_dry_run_needs_no_network_or_key(untouched):
    cluster = {"account": "lab", "partition": "cpu", "gpu_partition": "gpu", "gpu_type": "a100"}
    files = (PAPER, settings_file(untouched, cluster=cluster))
    env = OFFLINE | {"OPENAI_API_KEY": "", "HF_TOKEN": ""}
    jobs = planned(untouched, "--profile", "slurm", "--configfile", *files, env=env)
    gpus = {job.wildcards["model"]: job.gpus for job in jobs if job.rule in ("locate_facts", "trace_items")}
    assert len(gpus) == 7 and gpus.pop("Qwen2.5-72B") == 3 and set(gpus.values()) == {1}
    assert {job.resources["slurm_account"] for job in jobs} == {"lab"}
    assert {(job.resources["slurm_partition"], job.gpus > 0) for job in jobs} == {
        ("cpu", False),
        ("gpu", True),
    }
    assert max(job.amount("runtime") for job in jobs) <= 24 * 60
    assert max(job.gpus for job in jobs) <= 4
    tuned = [job.wildcards for job in jobs if job.rule == "tune"]
    assert {run["model"] for run in tuned} == {"Llama-2-7b-hf", "Llama-2-13b-hf", "gemma-2-9b"}
    assert {(run["method"], run["seed"]) for run in tuned} == {("ssft", "0"), ("sft", "0")}
    rules = {job.rule for job in jobs}
    assert {"measure_bridge", "tuned_feature_table"} <= rules and "train_autoencoders" not in rules
    assert_states_its_cost(PAPER, jobs)


def test_the_extras_add_to_the_papers_and_the_authors_file_replaces_wikidata(untouched):
    (untouched / "TFRKN.json").write_text("[]")
    options = ("--profile", "slurm", "--configfile", PAPER, EXTRAS, "--config", "chains=TFRKN.json")
    jobs = planned(untouched, *options, env=OFFLINE)
    assert sum(job.rule == "tune" for job in jobs) == (2 * 4 * 5 + 1) * 3
    assert {"read_chains", "find_chains"} & {job.rule for job in jobs} == {"read_chains"}
    assert_states_its_cost(EXTRAS, jobs)


def test_the_papers_autoencoders_are_in_the_catalogue_and_have_the_latents_that_it_names():
    [published] = yaml.safe_load(PAPER.read_text())["features"]["published"].values()
    catalogue = Path(find_spec("sae_lens").origin).with_name("pretrained_saes.yaml").read_text()
    release = re.search(rf"^{published['source']}:\n(  .*\n)+", catalogue, re.MULTILINE)[0]
    assert all(f"id: {published['path'].format(layer=layer)}\n" in release for layer in range(42))
    assert 1000 * int(re.search(r"width_(\d+)k", published["path"])[1]) > 127_330


def test_the_costly_parts_can_be_switched_on(untouched):
    switches = settings_file(untouched, features={"train": True}, tuning={"models": ["Qwen/Qwen2.5-72B"]})
    jobs = planned(untouched, "--profile", "slurm", "--configfile", PAPER, switches, env=OFFLINE)
    assert {job.wildcards["method"]: job.gpus for job in jobs if job.rule == "tune"} == {"ssft": 4, "sft": 24}
    assert {job.amount("nodes") for job in jobs if job.rule == "tune"} == {1, 6}
    assert [job.gpus for job in jobs if job.rule == "train_autoencoders"] == [4]


def test_planning_imports_neither_torch_nor_the_hubs_client(fresh):
    on_cpu = ("--config", "runtime={device: cpu}")
    printed = run(fresh, sys.executable, "-X", "importtime", "-m", "snakemake", "--dry-run", *on_cpu)
    assert "rule read_features" in printed and "gpu=" not in printed
    imported = {line.rpartition("|")[2].strip() for line in printed.splitlines()}
    assert "recallscope.config.settings" in imported
    assert not imported & {"torch", "transformers", "matplotlib", "huggingface_hub", "openai"}


def test_bad_settings_stop_before_any_job(fresh):
    printed = snakemake(fresh, "--config", "sede=1", "graph=nowhere.ttl", succeeds=False)
    assert "sede: there is no such setting. Did you mean 'seed'?" in printed
    assert "graph: there is no file 'nowhere.ttl'" in printed
    assert "Traceback" not in printed and not (fresh / "results").exists()


def test_wikimedia_is_not_asked_without_a_contact(fresh):
    code = """from recallscope.config import dataset; dataset._WIKIMEDIA = ("127.0.0.1",)
from snakemake.cli import main; main()"""
    with serving(in_turn(Answer(status=404))) as server:
        arguments = ("dataset", "--config", f"graph={server.url}")
        printed = run(fresh, sys.executable, "-c", code, *arguments, succeeds=False)
    assert "dataset.requests.contact: Wikimedia requires" in printed and "Traceback" not in printed
    assert server.requests == []


def test_a_data_set_that_falls_far_short_stops_the_study_before_any_model_job(fresh):
    def run_with(*targets, succeeds, **dataset):
        settings = settings_file(fresh, dataset={"least_share": 0.5} | dataset)
        return forked.snakemake(fresh, *targets, "--configfile", settings, succeeds=succeeds)

    message = r"There are only \d+ of the 4,550 chains .* less than dataset.least_share"
    chains = "results/dataset/chains.parquet"
    assert re.search(f"find_chains: {message}", run_with(chains, succeeds=False, size=4550))
    run_with(chains, succeeds=True)
    assert re.search(f"write_questions: {message}", run_with(chains, succeeds=False, size=4550))
    assert not (fresh / chains).exists()


def test_an_unknown_model_is_told_in_a_line_and_its_log_is_kept(fresh):
    settings = settings_file(fresh, twohop={"models": ["lab/absent"]})
    with serving(in_turn(Answer(status=404, headers={"X-Error-Code": "RepoNotFound"}))) as hub:
        arguments = ("results/models/absent.parquet", "--configfile", settings, "--retries", "1")
        printed = snakemake(fresh, *arguments, env=OFFLINE | {"HF_ENDPOINT": hub.url}, succeeds=False)
    assert "Unknown model 'lab/absent'" in printed and "Traceback" not in printed
    logs = list((fresh / "results/logs/fetch_model").glob("absent.failed-*.log"))
    assert len(logs) == 2 and all("Unknown model" in log.read_text() for log in logs)


@pytest.mark.parametrize("shared", [True, False])
def test_a_model_can_be_given_less_work(untouched, shared):
    study = {"models": ["lab/small", "lab/large"], "cohort": {"shared": shared}}
    study["per_model"] = {"lab/large": {"chains": 5, "promptings": ["no_cot"]}}
    jobs = planned(untouched, "twohop", "--configfile", settings_file(untouched, twohop=study), env=OFFLINE)
    runs = [(job.wildcards["model"], job.wildcards["prompting"]) for job in jobs if job.rule == "intervene"]
    assert sorted(runs) == [
        ("large", "no_cot"),
        *(("small", name) for name in ("few_shot", "no_cot", "zero_shot")),
    ]
    settings = TwoHop.model_validate(study)
    assert (settings.chains_asked("small"), settings.chains_asked("large")) == (5 if shared else None, 5)
