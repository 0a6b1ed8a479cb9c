"""The jobs that load a model, in bfloat16: on a real GPU, and spread over two pretend ones."""

import os
from functools import partial

import pandas as pd
import pytest
import torch
import yaml

from recallscope import read_results
from tests.pretend_gpus import on_pretend_gpus
from tests.scripted_server import serving
from tests.tiny import save_tiny_model
from tests.workflow import forked
from tests.workflow.project import SMALL, snakemake
from tests.workflow.stand_ins import assist, save_parrot, save_thinker
from tests.workflow.tiny_project import TinyProject

TABLES = ["interventions", "conflicts", "bridge", "calibration", "localizers", "planted_checks"]
TABLES += ["heads", "failures", "ssft"]
TUNED_LATENTS = "results/features/parrot/tuned/demo/ssft-0/active.parquet"
CHANGES = {
    "studies": ["twohop", "commonsense"],
    "runtime.dtype": "bfloat16",
    "twohop.promptings": ["no_cot", "few_shot"],
    "twohop.bridge": {"bands": 2},
    "twohop.calibration.testbeds": ["mixture"],
    "twohop.interventions.controls": ["matched", "logit_bias", "held_out"],
    "twohop.localizers": {"sizes": [2], "planted": {"models": ["random"], "facts": 2, "steps": 2}},
    "twohop.localizers.planted.shares": [0.1],
    "commonsense.models": ["parrot"],
    "commonsense.candidates": 6,
    "tuning.methods": ["ssft", "lora"],
}
TARGETS = [*(f"results/tables/{name}.parquet" for name in TABLES), TUNED_LATENTS]


@pytest.fixture
def project(tmp_path):
    save_thinker(tmp_path / "model")
    project, small = TinyProject(tmp_path / "project", tmp_path / "model"), yaml.safe_load(SMALL.read_text())
    save_parrot(project.folder / "parrot")
    save_tiny_model("llama3", project.folder / "random")
    for key, value in ({key: small[key] for key in ("commonsense", "features", "tuning")} | CHANGES).items():
        project.set(key, value)
    with serving(assist) as server:
        project.set("assistant", {"kind": "openai", "model": "scripted", "url": server.url})
        (project.folder / "config/config.yaml").write_text(yaml.safe_dump(project.settings))
        yield project


def check_results(project):
    assert all(len(pd.read_parquet(project.folder / target)) for target in TARGETS)
    edits = read_results(project.results, "interventions").query("factor == 0").groupby("neurons").rate.mean()
    assert (edits["both"], edits["matched"]) == (1, 0)


@pytest.mark.skipif(not os.environ.get("RECALLSCOPE_TEST_SLOW"), reason="RECALLSCOPE_TEST_SLOW is not set")
def test_every_stage_runs_on_pretend_gpus(project, tmp_path):
    words = [*TARGETS, "--cores", "1", "--scheduler", "greedy"]
    work = partial(forked._main, project.folder, tmp_path / "printed.txt", words, None, draws=False)
    printed = on_pretend_gpus(2, work, tmp_path)
    assert "runs on the CPU" not in printed and "Training in 2 process(es), on a pretend GPU" in printed
    check_results(project)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_every_stage_runs_on_a_real_gpu(project):
    snakemake(project.folder, *TARGETS, "--scheduler", "greedy")
    logs = "".join(path.read_text() for path in project.results.glob("logs/**/*.log"))
    assert "runs on the CPU" not in logs and f"runs on {torch.cuda.get_device_name()}" in logs
    check_results(project)
