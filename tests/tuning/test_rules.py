import json
import subprocess
import sys

import pytest

from recallscope.bundle import ROOT
from recallscope.config.tuning import Hardware, Tuning
from recallscope.errors import RecallscopeError
from recallscope.tuning.requests import training_request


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


@pytest.mark.parametrize(
    "settings",
    [{"train_on": ["demp"]}, {"per_model": {"m": {"train_on": ["demp"]}}}, {"rationales": {"demp": "model"}}],
)
def test_a_misspelt_data_set_is_named(settings):
    with pytest.raises(RecallscopeError, match=r"'demp'\. Did you mean 'demo'"):
        Tuning(**settings).check_names(["m"], ["demo", "other"])
