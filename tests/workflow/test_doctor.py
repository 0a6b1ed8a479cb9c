"""The doctor, against servers on loopback. test_slurm.py tries it on a cluster."""

import shutil
from types import SimpleNamespace

import pytest

from recallscope.config.assistant import AssistantSettings
from recallscope.config.models import ModelSettings
from recallscope.config.settings import load_settings
from recallscope.doctor import checks, slurm
from recallscope.doctor.examine import job_table, results_gb
from recallscope.doctor.plan import PlannedJob
from recallscope.errors import RecallscopeError
from tests.scripted_server import Answer, in_turn, serving
from tests.workflow.project import OFFLINE, recallscope, settings_file

FACT = Answer({"results": {"bindings": [{"subject": {"type": "uri", "value": "urn:a"}}]}})
REPLY = Answer(
    {"choices": [{"index": 0, "finish_reason": "stop", "message": {"content": '{"ready": true}'}}]}
)


def services(request):
    """A hub, a SPARQL endpoint and an assistant in one."""
    if request.path.startswith("/lab/open"):
        return Answer(b"{}", headers={"X-Repo-Commit": "0" * 40, "ETag": '"a"'})
    if request.path.startswith("/lab/"):
        code = "GatedRepo" if "gated" in request.path else "RepoNotFound"
        return Answer(status=401, headers={"X-Error-Code": code})
    return {"/sparql": FACT, "/v1/chat/completions": REPLY}.get(request.path, Answer(status=404))


def doctor(folder, models, succeeds):
    with serving(services) as server:
        settings = settings_file(
            folder,
            graph=f"{server.url}/sparql",
            assistant={"kind": "openai", "model": "helper", "url": f"{server.url}/v1"},
            twohop={"models": models},
        )
        env = OFFLINE | {
            "HF_ENDPOINT": server.url,
            "HF_HOME": f"{folder}/hub",
            "HF_HUB_CACHE": f"{folder}/hub",
        }
        arguments = ("doctor", "locate", "--configfile", settings, "--config", "results=elsewhere")
        return recallscope(folder, *arguments, env=env, succeeds=succeeds)


def test_a_sound_run_gets_its_jobs_and_an_estimate(fresh):
    printed = doctor(fresh, ["lab/open-100m"], succeeds=True)
    for check in ("settings", "model open-100m", "graph", "assistant", "disk for models"):
        assert f"ok     {check}: " in printed
    assert "ok     disk for results: elsewhere has" in printed
    [located] = [line.split() for line in printed.splitlines() if line.startswith("locate_facts")]
    assert located[1:3] == ["2", "1"]
    assert "GPU hours" in printed and "cluster.tflops = 20" in printed
    assert not (fresh / "elsewhere").exists()


def test_every_model_that_cannot_be_had_is_named(fresh):
    printed = doctor(fresh, ["lab/gated-1b", "lab/absent", "lab/open-100m"], succeeds=False)
    assert "FAILED model gated-1b: 'lab/gated-1b' is gated" in printed
    assert "FAILED model absent: Unknown model 'lab/absent'" in printed
    assert "ok     model open-100m" in printed and "Checks that failed: 2." in printed


def test_bad_settings_are_all_that_it_reports(fresh):
    printed = recallscope(fresh, "doctor", "--config", "sede=1", env=OFFLINE, succeeds=False)
    assert [line.strip() for line in printed.splitlines()] == [
        "FAILED settings: The settings cannot be used:",
        "sede: there is no such setting. Did you mean 'seed'?",
    ]


@pytest.mark.parametrize(
    ("answer", "message"),
    [(Answer(status=404), "Check the address"), (Answer({"results": {"bindings": []}}), "holds no facts")],
    ids=["wrong address", "empty"],
)
def test_an_endpoint_that_would_not_do(answer, message):
    with serving(in_turn(answer)) as server, pytest.raises(RecallscopeError, match=message):
        checks.check_graph(load_settings({"graph": server.url}))


def test_a_missing_key_and_a_refused_one(monkeypatch):
    with serving(in_turn(Answer({}, 401))) as server:
        assistant = AssistantSettings(
            kind="openai", model="m", url=server.url, access={"key_variable": "A_KEY"}
        )
        monkeypatch.delenv("A_KEY", raising=False)
        with pytest.raises(RecallscopeError, match="set the environment variable A_KEY"):
            checks.check_assistant(assistant)
        monkeypatch.setenv("A_KEY", "wrong")
        with pytest.raises(RecallscopeError, match="denies access"):
            checks.check_assistant(assistant)


def test_a_disk_that_is_too_small_or_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5e9))
    assert "has 5 GB free" in checks.check_disk(tmp_path / "new" / "results", 4)
    with pytest.raises(RecallscopeError, match="has 5 GB free and needs about 14 GB"):
        checks.check_disk(tmp_path, 14)
    (tmp_path / "file").touch()
    with pytest.raises(RecallscopeError, match="cannot be written"):
        checks.check_disk(tmp_path / "file" / "results", 1)


def test_checkpoints_count_for_as_many_jobs_as_may_run_at_once():
    jobs = [PlannedJob("tune", {"model": "m", "method": method}, 1, {}) for method in ("sft", "sft", "ssft")]
    models, kept = {"m": ModelSettings(source="lab/x-10b")}, 1 + 2 * 40
    assert results_gb(jobs, models, side_by_side=False) == kept + 2 * 120
    assert results_gb(jobs, models, side_by_side=True) == kept + 3 * 120 + 6
    assert results_gb([], models, side_by_side=True) == 1


def test_a_host_without_slurm(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RecallscopeError, match="There is no sinfo here"):
        slurm.check_partitions(load_settings({}).cluster)


def test_the_table_sums_hours_and_counts_gpus_on_every_node():
    jobs = [
        PlannedJob("locate", {}, 1, {"gpu": "1", "gpu_minutes": "30", "mem_mb": "18000", "runtime": "100"}),
        PlannedJob("locate", {}, 1, {"gpu": "2", "gpu_minutes": "60", "mem_mb": "<TBD>", "runtime": "50"}),
        PlannedJob("tune", {}, 1, {"gres": "gpu:a100:8", "nodes": "4", "gpu_minutes": "600"}),
    ]
    assert [line.split() for line in job_table(jobs).splitlines()[1:]] == [
        ["locate", "2", "2", "18", "100", "1.5"],
        ["tune", "1", "32", "10.0"],
        ["total", "3", "32", "18", "100", "11.5"],
    ]
