"""`snakemake --profile slurm` on a real Slurm, with offline nodes and one shard cancelled midway."""

import os
import re
import subprocess
import sys
from types import SimpleNamespace

import pandas as pd
import pytest

from tests.workflow.local_slurm import ACCOUNT, NODES, local_slurm
from tests.workflow.project import WITH_HOOKS, clone, recallscope, settings_file, snakemake

pytestmark = pytest.mark.slurm

# The shortest paths to final tables of both studies. RECALLSCOPE_TEST_TARGETS=all takes the whole DAG.
TARGETS = os.environ.get("RECALLSCOPE_TEST_TARGETS", "locate results/tables/heads.parquet").split()
DTYPE = os.environ.get("RECALLSCOPE_TEST_DTYPE", "float32")
CLUSTER = {"account": ACCOUNT, "partition": "cpu", "gpu_partition": "gpu", "gpu_type": "a100"}
TIMINGS = {"ssft_costs.parquet"}


@pytest.fixture(scope="module")
def slurm():
    with local_slurm() as running:
        yield running


@pytest.fixture(scope="module")
def queued(slurm, tmp_path_factory):
    notes = tmp_path_factory.mktemp("notes")
    folder = clone(tmp_path_factory.mktemp("clone"))
    env = slurm.env | WITH_HOOKS | {"RECALLSCOPE_TEST_NOTES": str(notes)}
    # These GPUs are a CPU, and one without instructions for bfloat16 is very slow at it.
    speed = {} if DTYPE == "float32" else {"tflops": 0.002}
    settings = settings_file(folder, cluster=CLUSTER | speed, runtime={"dtype": DTYPE})
    # This Slurm has no accounting database for sacct to ask.
    options = ("--profile", "slurm", "--configfile", settings, "--slurm-status-command=squeue")
    snakemake(folder, *TARGETS, *options, env=env, minutes=40 if DTYPE == "float32" else 240)
    jobs = slurm.jobs()
    for job in jobs:
        job["rule"] = job["Comment"].removeprefix("rule_").partition("_wildcards_")[0]
    return SimpleNamespace(results=folder / "results", notes=notes, jobs=jobs)


def test_the_tables_are_made_in_the_type_that_was_asked_for(queued):
    names = ["localization", "heads", "lens"]
    if TARGETS == ["all"]:
        names += ["kn_scores", "interventions", "bridge", "calibration", "feature_quality", "ssft", "claims"]
        assert "<figure" in (queued.results / "report" / "index.html").read_text()
    for name in names:
        assert len(pd.read_parquet(queued.results / "tables" / f"{name}.parquet")), name
    assert set(pd.read_parquet(queued.results / "models").dtype) == {DTYPE}


@pytest.mark.skipif(DTYPE != "float32", reason="the local run is in float32")
def test_the_final_tables_equal_a_local_runs(queued, finished):
    tables = {path.name for path in (queued.results / "tables").glob("*.parquet")}
    assert {"localization.parquet", "heads.parquet", "lens.parquet"} <= tables
    located = [path.relative_to(queued.results) for path in queued.results.glob("twohop/**/*.parquet")]
    assert any("attributions" in str(path) for path in located)
    for name in [*located, *(f"tables/{table}" for table in sorted(tables - TIMINGS))]:
        here, there = (pd.read_parquet(folder / name) for folder in (finished / "results", queued.results))
        pd.testing.assert_frame_equal(there, here, obj=str(name))


def test_model_jobs_hold_a_gpu_and_no_others_do(queued):
    completed = [job for job in queued.jobs if job["JobState"] == "COMPLETED"]
    holding = [job for job in completed if (queued.notes / f"{job['JobId']}.gpus").read_text()]
    others = [job for job in completed if job not in holding]
    assert {"ask_facts", "locate_facts", "commonsense_answers", "trace_items"} <= {j["rule"] for j in holding}
    assert "select_neurons" in {job["rule"] for job in others}
    assert {(job["Partition"], job["TresPerJob"][-10:]) for job in holding} == {("gpu", "gpu:a100:1")}
    assert {job["Partition"] for job in others} == {"cpu"}
    assert {job["Account"] for job in completed} == {ACCOUNT}
    assert {job["BatchHost"] for job in completed} == set(NODES)


def test_what_needs_the_network_stays_on_the_submit_host(queued):
    assert not {"fetch_model", "find_chains", "items"} & {job["rule"] for job in queued.jobs}


def test_a_cancelled_shard_gets_more_and_goes_on_from_its_saved_work(queued):
    number = str((queued.notes / "cancelled").readlink())
    [cancelled] = [job for job in queued.jobs if job["JobId"] == number]
    retried = [job for job in queued.jobs if job["Comment"] == cancelled["Comment"]][-1]
    assert (cancelled["JobState"], retried["JobState"]) == ("CANCELLED", "COMPLETED")
    assert retried["TimeLimit"] > cancelled["TimeLimit"]
    assert int(retried["MinMemoryNode"].rstrip("M")) > int(cancelled["MinMemoryNode"].rstrip("M"))
    [logs] = (queued.results / "logs" / "locate_facts").iterdir()
    shard = cancelled["Comment"][-1]
    assert re.search(r"facts: 1 of \d+ were already saved", (logs / f"{shard}.log").read_text())
    assert list(logs.glob(f"{shard}.failed-*.log"))


def doctor(slurm, folder, succeeds, *options, **changes):
    settings = settings_file(folder, **({"cluster": CLUSTER} | changes))
    arguments = ("doctor", "locate", "--profile", "slurm", "--configfile", settings, *options)
    return recallscope(folder, *arguments, env=slurm.env, succeeds=succeeds)


def test_the_doctor_finds_the_gpus_and_queues_nothing(slurm, fresh):
    before = len(slurm.jobs())
    printed = doctor(slurm, fresh, succeeds=True)
    assert "gpu (2 × a100 a node)" in printed and "ok     Slurm requests" in printed
    assert "Set cluster.gpus_per_node to 2; it is 4" in printed
    assert len(slurm.jobs()) == before


def test_the_probe_runs_on_a_gpu_node_and_finds_that_torch_cannot_use_a_pretend_gpu(slurm, fresh):
    printed = doctor(slurm, fresh, False, "--probe-gpu")
    assert re.search(r"FAILED GPU probe: .*torch sees no GPU.*docs/cluster\.md", printed), printed
    [job] = [job for job in slurm.jobs() if job["JobName"] == "recallscope-probe"]
    assert (job["Account"], job["Partition"], job["TresPerJob"][-10:]) == (ACCOUNT, "gpu", "gpu:a100:1")


def test_only_a_job_that_holds_a_gpu_refuses_the_cpu(slurm):
    code = "from recallscope.model.devices import uses_gpu; print(uses_gpu('auto'))"
    without, holding = (
        subprocess.run(
            ["srun", *options, sys.executable, "-c", code], env=os.environ | slurm.env, capture_output=True
        )
        for options in ([], ["--gpus=1"])
    )
    assert without.stdout.strip() == b"False"
    assert b"Slurm gave this job a GPU, but torch sees none" in holding.stderr


@pytest.mark.parametrize(
    ("cluster", "messages"),
    [
        ({"gpu_partition": "gpus"}, ["there is no partition 'gpus'. Did you mean 'gpu'?"]),
        ({"gpu_type": "h100"}, ["'gpu' has no 'h100'. Did you mean 'a100'?"]),
        ({"gpu_gb": 0.1}, ["FAILED Slurm requests", "--gpus=a100:8"]),
    ],
    ids=["partition", "type", "too many"],
)
def test_the_doctor_names_what_slurm_would_refuse(slurm, fresh, cluster, messages):
    printed = doctor(slurm, fresh, succeeds=False, cluster=CLUSTER | cluster)
    assert all(message in printed for message in messages), printed
