import multiprocessing
import os
import pickle
import signal
import socket
import time
import weakref
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file

from recallscope.commonsense.items import Item
from recallscope.config.models import ModelSettings
from recallscope.config.tuning import Hardware, OptimizerSettings
from recallscope.distributed.checkpoints import write_checkpoint
from recallscope.distributed.launch import FAILURE, OUTCOME, WORK, main
from recallscope.distributed.team import ALONE
from recallscope.errors import RecallscopeError
from recallscope.loading import load_pinned
from recallscope.model.likelihood import Likelihood
from recallscope.services.hub import pin_model
from recallscope.tuning import task as task_module
from recallscope.tuning.components import Components
from recallscope.tuning.task import TuningTask, launch, perform
from recallscope.tuning.training import Trainer, batches, rate_factor

ITEMS = [
    Item(f"i{n}", f"Is {n} odd?", ("yes", "no"), 1 - n % 2, rationale="It is so. " * (1 + n % 3))
    for n in range(8)
]
# Seven items in batches of three: in the last batch, one of two processes has no sample.
TRAINING = OptimizerSettings(
    batch=3, epochs=2, learning_rate=3e-3, weight_decay=0.1, schedule="cosine", warmup=0.3
)


@pytest.fixture
def task_of(tiny_folder, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")

    def make(name, family="llama3", dtype="float32", hardware=None, **changes):
        settings = {
            "pin": pin_model("tiny", ModelSettings(source=str(tiny_folder(family)), dtype=dtype)),
            "method": "ssft",
            "components": Components(((1, 1), (2, 0), (2, 3)), (1,)),
            "training": TRAINING,
            "items": ITEMS[:7],
            "demonstrations": ITEMS[7:],
            "hardware": Hardware(**hardware or {}),
            "delta": tmp_path / name,
            "checkpoints": tmp_path / "checkpoints",
        }
        return TuningTask(version=1, shared_keys=False, seed=0, device="cpu", **settings | changes)

    return make


def assert_same_run(first, second, tolerance):
    (one, ours), (other, theirs) = first, second
    torch.testing.assert_close(load_file(one.delta), load_file(other.delta), atol=tolerance, rtol=0)
    torch.testing.assert_close(ours.steps, theirs.steps, atol=0, rtol=100 * tolerance)


def finished(task):
    return task, launch(task, threads=1)


def work(folder, environment):
    os.environ |= environment
    main(folder)


@contextmanager
def workers_on(task, count, perform=perform):
    """Real worker processes, forked from a server that has paid for the imports once."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, "peft"])
    # The server takes seconds to start, and the port should not lie free for so long.
    first = context.Process()
    first.start()
    first.join()
    task.folder.mkdir(parents=True, exist_ok=True)
    (task.folder / WORK).write_bytes(pickle.dumps((partial(perform, task), False, 1, timedelta(minutes=10))))
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        team = {
            "WORLD_SIZE": str(count),
            "MASTER_ADDR": "127.0.0.1",
            "MASTER_PORT": str(probe.getsockname()[1]),
        }
    team["GLOO_SOCKET_IFNAME"] = "lo"
    places = [team | {"RANK": str(rank), "LOCAL_RANK": str(rank)} for rank in range(count)]
    processes = [context.Process(target=work, args=(task.folder, place)) for place in places]
    try:
        for process in processes:
            process.start()
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.join()


def wait_for(processes, condition=lambda: False):
    deadline = time.monotonic() + 600
    while not condition() and any(p.is_alive() for p in processes) and not any(p.exitcode for p in processes):
        assert time.monotonic() < deadline
        time.sleep(0.002)


def test_two_launched_processes_give_the_weights_of_one(task_of):
    two = finished(task_of("two", hardware={"processes": 2, "micro_batch": 1, "recompute": True}))
    assert two[1].cost["processes"] == 2
    assert_same_run(finished(task_of("one")), two, 2e-5)  # a step is 3e-3


@pytest.mark.parametrize(
    ("method", "family", "dtype", "tolerance"),
    [
        ("sft", "gemma2", "float32", 2e-6),
        ("lora", "gpt2", "float32", 2e-5),
        ("ssft", "mistral", "bfloat16", None),
    ],
)
def test_every_kind_of_parameter_can_be_sharded(task_of, method, family, dtype, tolerance):
    one = finished(task_of("one", family, dtype, method=method))
    task = task_of("two", family, dtype, {"recompute": True, "checkpoint_steps": 4}, method=method)
    with workers_on(task, 2) as processes:
        wait_for(processes)
    outcome = pickle.loads((task.folder / OUTCOME).read_bytes())
    assert outcome.cost["parameters"] == one[1].cost["parameters"]
    if tolerance:
        assert_same_run(one, (task, outcome), tolerance)
    else:  # rounding decides the sign of the smallest gradients
        torch.testing.assert_close(outcome.steps, one[1].steps, atol=0, rtol=0.05)


def perform_and_note_whole_weights(task, team):
    def note(event):
        with task.delta.with_suffix(".txt").open("a") as notes:
            notes.write(f"{event} {team.rank}\n")

    def load(*arguments):
        model = load_pinned(*arguments)
        for weight in model.hf.parameters():
            note("holds")
            weakref.finalize(weight.untyped_storage(), note, "frees")
        time.sleep(0.2)  # time for the other to load too, if it did not wait
        return model

    task_module.load_pinned = load
    return perform(task, team)


@pytest.mark.parametrize("method", ["sft", "ssft"])
def test_a_process_has_let_go_of_the_whole_model_before_the_next_loads_it(task_of, method):
    task = task_of("two", "mistral", "bfloat16", method=method, items=ITEMS[:2])
    with workers_on(task, 2, perform_and_note_whole_weights) as processes:
        wait_for(processes)
    events = task.delta.with_suffix(".txt").read_text().splitlines()
    assert task.delta.exists()
    assert events == [event for event in ("holds 0", "frees 0", "holds 1", "frees 1") for _ in range(30)]


def test_no_file_of_a_checkpoint_holds_two_tensors(tmp_path):
    """torch holds all those of a file in host memory at once: for a 13B model, 156 GB."""
    write_checkpoint(tmp_path, 1, {name: torch.zeros(3) for name in "abc"}, {}, ALONE)
    assert len(list(tmp_path.glob("step-*/*.distcp"))) == 3


@pytest.mark.parametrize("count", [1, 2])
def test_a_killed_run_resumes_to_the_same_weights(task_of, count, caplog):
    training = TRAINING.model_copy(update={"epochs": 8})
    task = task_of("killed", training=training, hardware={"checkpoint_minutes": 1e-6})
    with workers_on(task, count) as processes:
        wait_for(processes, lambda: list(task.folder.glob("step-*")))
    assert -signal.SIGKILL in [process.exitcode for process in processes]
    assert not task.delta.exists()

    with caplog.at_level("INFO", "recallscope"):
        resumed = finished(task)
    assert "of 24 were already saved" in caplog.text
    assert not task.folder.exists()
    assert_same_run(resumed, finished(task_of("whole", training=training)), 1e-7 if count == 1 else 5e-5)


@pytest.mark.parametrize(
    ("hardware", "expected"),
    [({}, [3, 6]), ({"checkpoint_minutes": 45}, [5]), ({"checkpoint_steps": 2}, [2, 4, 6])],
)
def test_checkpoints_follow_the_time_spent_training(task_of, monkeypatch, hardware, expected):
    clock, written, step = SimpleNamespace(now=0), [], Trainer.step

    def slow_step(*arguments):
        clock.now += 600
        return step(*arguments)

    def slow_write(folder, done, *_):
        clock.now += 3600
        written.append(done)

    monkeypatch.setattr(
        "recallscope.distributed.checkpoints.time", SimpleNamespace(monotonic=lambda: clock.now)
    )
    monkeypatch.setattr("recallscope.tuning.training.write_checkpoint", slow_write)
    monkeypatch.setattr(Trainer, "step", slow_step)
    launch(task_of("timed", hardware=hardware), 1)
    assert written == expected


def test_a_loss_that_is_not_finite_stops_and_leaves_the_checkpoint_whole(task_of, monkeypatch):
    task, forward = task_of("stopped", hardware={"checkpoint_steps": 1}), Likelihood.forward

    def fail_after(steps):
        factors = iter([1] * steps + [torch.nan])
        with (
            monkeypatch.context() as patch,
            pytest.raises(RecallscopeError, match="Step 3 gave a loss of nan"),
        ):
            patch.setattr(Likelihood, "forward", lambda *arguments: forward(*arguments) * next(factors))
            launch(task, 1)

    fail_after(2)
    assert not task.delta.exists()
    fail_after(0)
    assert_same_run(finished(task), finished(task_of("whole")), 1e-7)

    fail_after(2)
    next(task.folder.glob("*/*.distcp")).write_bytes(b"cut")
    with pytest.raises(RecallscopeError, match="is damaged"):
        launch(task, 1)


def test_a_sample_beyond_the_context_is_named(task_of):
    task = task_of("delta", items=[*ITEMS[:3], Item("long", "Why?", ("yes", "no"), 0, rationale="q " * 4000)])
    with pytest.raises(RecallscopeError, match=r"'long' has \d+ tokens"):
        launch(task, 1)
    with workers_on(task, 2) as processes:
        wait_for(processes)
    assert "'long' has" in (task.folder / FAILURE).read_text()


def test_checkpoints_belong_to_what_affects_the_weights(task_of):
    folder = task_of("a").folder
    assert task_of("b", hardware={"processes": 2}).folder == folder
    assert folder not in {task_of("a", items=ITEMS[:6]).folder, task_of("a", dtype="bfloat16").folder}


def test_every_epoch_holds_each_sample_once_and_the_rate_rises_then_falls():
    plan = batches(7, TRAINING, seed=0)
    first, second = ([index for batch in part for index in batch] for part in (plan[:3], plan[3:]))
    assert sorted(first) == sorted(second) == list(range(7))
    assert first != second
    assert plan != batches(7, TRAINING, seed=1)
    factors = [rate_factor(step, 6, TRAINING) for step in range(6)]
    assert factors == pytest.approx([0.5, 1, 1, 0.854, 0.5, 0.146], abs=1e-3)
