import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from recallscope.bundle import ROOT
from recallscope.commonsense.data.datasets import load_items
from recallscope.commonsense.data.tables import ITEMS
from recallscope.config.items import DEMO_DATASETS
from recallscope.config.settings import load_settings
from recallscope.config.tuning import Hardware, Tuning
from recallscope.errors import RecallscopeError
from recallscope.tables.parquet import write_table
from recallscope.tuning.requests import training_request, tune_request
from recallscope.tuning.tables import SAMPLES
from recallscope.tuning.wildcards import hardware_of
from recallscope.tuning.workload import TuningWorkload


def test_no_job_on_dev_items_leads_to_a_delta(tmp_path):
    (tmp_path / "settings.json").write_text(json.dumps({"commonsense": {"models": ["some/model"]}}))
    deltas = [f"results/tuning/model/demo/{method}-0/delta.safetensors" for method in ("ssft", "sft")]
    command = [
        sys.executable,
        "-m",
        "snakemake",
        *deltas,
        "-n",
        "-s",
        ROOT / "Snakefile",
        "--configfile",
        "settings.json",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    plan = done.stdout + done.stderr
    assert "demo/train/patching.parquet" in plan
    assert "/dev/" not in plan


def test_a_job_on_several_nodes_asks_for_each_nodes_gpus():
    estimate = {"gpu": 3, "gpu_model": "a100", "nodes": 1, "mem_mb": 9}

    def asked(**hardware):
        request = training_request(estimate, Hardware(**hardware), threads=8)
        return {name: value for name, value in request.items() if value is not None}

    assert asked() == estimate
    assert asked(processes=8) == estimate | {"gpu": 8}
    tasks = {"nodes": 2, "tasks_per_node": 4, "cpus_per_task": 2, "mpi": "srun"}
    assert asked(nodes=2, processes=4) == {"gres": "gpu:a100:4", "mem_mb": 9} | tasks


def settings_for(model, results, **changes):
    datasets = {"strategyqa": {}, "socialiqa": {}, "winogrande": {"size": "xs"}}
    study = {"models": [model], "datasets": datasets}
    return {"results": str(results), "runtime": {"dtype": "bfloat16"}, "commonsense": study} | changes


@pytest.mark.parametrize(
    ("model", "per_node", "nodes", "on_each"),
    [("x-13b", 4, 1, 4), ("x-13b", 8, 1, 4), ("x-13b", 3, 2, 2), ("x-72b", 4, 6, 4), ("x-72b", 8, 3, 7)],
)
def test_full_tuning_takes_as_many_nodes_as_it_needs_and_the_job_starts_what_was_asked_for(
    tmp_path, monkeypatch, model, per_node, nodes, on_each
):
    config = settings_for(model, tmp_path, cluster={"gpus_per_node": per_node})
    asked = tune_request(load_settings(config), model, "strategyqa", "sft", attempt=1, threads=8)
    gpus = {"gpu": on_each, "gres": None} if nodes == 1 else {"gpu": None, "gres": f"gpu:{on_each}"}
    assert asked == asked | gpus | {"nodes": nodes}
    job = SimpleNamespace(config=config, setting={"name": model}.get, wildcards=SimpleNamespace(method="sft"))
    monkeypatch.delenv("SLURM_JOB_NUM_NODES", raising=False)
    assert hardware_of(job) == Hardware()
    monkeypatch.setenv("SLURM_JOB_NUM_NODES", str(nodes))
    assert hardware_of(job) == Hardware(nodes=nodes, processes=asked["tasks_per_node"])


def test_the_time_asked_for_follows_the_data_set(tmp_path):
    def minutes(dataset, **tuning):
        settings = load_settings(settings_for("x-7b", tmp_path, tuning=tuning))
        return tune_request(settings, "x-7b", dataset, "ssft", attempt=1, threads=8)["runtime"]

    assert minutes("winogrande") < minutes("strategyqa") < 60 < 8 * 60 < minutes("socialiqa") < 12 * 60
    assert minutes("socialiqa", training_items=2061) == minutes("strategyqa")


def test_once_the_samples_exist_their_number_and_length_decide(tmp_path):
    work = TuningWorkload(load_settings(settings_for("lab/x-7b", tmp_path)))
    path = tmp_path / SAMPLES.path.format(model="x-7b", trained_on="socialiqa")
    assumed = work.training("lab/x-7b", "socialiqa", 8)

    def tokens(count, rationale):
        keys = {"model": "x-7b", "trained_on": "socialiqa", "made_by": "model", "rationale": rationale}
        write_table(path, SAMPLES, [keys | {"item_id": str(number)} for number in range(count)])
        return work.training("lab/x-7b", "socialiqa", 8)

    assert tokens(10, "a" * 140) == pytest.approx(assumed * 10 / 33_410)
    assert tokens(10, "a" * 3640) - tokens(10, "a" * 140) == pytest.approx(2 * 10 * 1000)
    path.write_text("cut")
    assert work.training("lab/x-7b", "socialiqa", 8) == assumed

    before, items = work.own_rationales("socialiqa"), load_items("demo", DEMO_DATASETS["demo"], 0, None)
    write_table(tmp_path / ITEMS.path.format(dataset="socialiqa"), ITEMS, items)
    assert work.own_rationales("socialiqa") == pytest.approx(before * 48 / 33_410, rel=0.35)


@pytest.mark.parametrize(
    "settings",
    [{"train_on": ["demp"]}, {"per_model": {"m": {"train_on": ["demp"]}}}, {"rationales": {"demp": "model"}}],
)
def test_a_misspelt_data_set_is_named(settings):
    with pytest.raises(RecallscopeError, match=r"'demp'\. Did you mean 'demo'"):
        Tuning(**settings).check_names(["m"], ["demo", "other"])
