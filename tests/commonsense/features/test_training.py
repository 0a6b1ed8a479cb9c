import runpy
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file
from torch.testing import assert_close

from recallscope.commonsense.features import topk
from recallscope.commonsense.features.topk import Learner
from recallscope.commonsense.features.training import launch, train
from recallscope.config.features import Corpus
from recallscope.config.models import ModelSettings, Runtime
from recallscope.errors import RecallscopeError
from recallscope.job import Job
from recallscope.keys import canonical
from recallscope.services.hub import pin_model
from recallscope.tables.models import MODEL_PIN
from recallscope.tables.parquet import write_table
from tests.commonsense.features.samples import CORPUS, DOCUMENTS, TRAINING, plan_in

CPU = torch.device("cpu")


def weights(folders):
    return {layer: load_file(folder / "sae.safetensors") for layer, folder in folders.items()}


def train_until(step, model, plan, monkeypatch):
    real = Learner.step

    def dying(self, *arguments):
        if self.steps == step:
            raise KeyboardInterrupt
        return real(self, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Learner, "step", dying)
        train(model, plan.model_copy(update={"checkpoint_seconds": 0}))


def started(settings=TRAINING):
    batch = torch.randn(60, 16, generator=torch.Generator().manual_seed(0)) * 7 + 3
    learner = Learner(16, settings, CPU)
    learner.start(batch, 0)
    return learner, batch


def test_the_loss_is_sparsifys():
    learner, batch = started()
    expected = float(learner.coder(batch / learner.scale).fvu.detach())
    assert learner.step(batch, 1e-3) == pytest.approx(expected, rel=1e-4)


def test_a_step_in_parts_equals_a_whole_one(monkeypatch):
    (whole, batch), (parts, _) = started(), started()
    for _ in range(4):
        whole.step(batch, 1e-3)
    monkeypatch.setattr(topk, "_NUMBERS_AT_ONCE", 67 * 25)
    for _ in range(4):
        parts.step(batch, 1e-3)
    assert_close(parts.coder.state_dict(), whole.coder.state_dict(), atol=1e-5, rtol=1e-4)


def test_only_dead_latents_learn_without_firing():
    moved = {}
    for dead_tokens in (1, 10**6):
        learner, batch = started(TRAINING.model_copy(update={"dead_tokens": dead_tokens}))
        learner.coder.encoder.weight.data[0] *= 0.01
        learner.silent[0] = 5
        learner.step(batch, 1e-3)
        moved[dead_tokens] = bool(learner.coder.encoder.bias[0] != 0)
    assert moved == {1: True, 10**6: False}


def test_a_loss_that_is_not_finite_stops_training():
    learner, batch = started()
    with pytest.raises(RecallscopeError, match="not finite at step 1"):
        learner.step(batch * torch.inf, 1e-3)


def test_a_killed_run_resumes_to_the_same_weights(tiny, tmp_path, monkeypatch):
    model, plan = tiny("gpt2"), plan_in(tmp_path / "killed")
    expected = weights(train(model, plan_in(tmp_path / "whole")))
    train_until(25, model, plan, monkeypatch)
    (checkpoint,) = plan.folder.glob("*/checkpoints-1/*")
    checkpoint.with_name("unfinished").mkdir()
    (checkpoint.with_name("unfinished") / "__0_0.distcp").write_bytes(b"half of a later one")
    steps, real = [], Learner.step
    monkeypatch.setattr(Learner, "step", lambda self, *rest: steps.append(self.steps) or real(self, *rest))
    folders = train(model, plan)
    assert_close(weights(folders), expected, atol=0, rtol=0)
    assert [path.name for path in plan.folder.glob("*/*")] == ["h.1.mlp"]
    assert train(model, plan) == folders
    assert steps == list(range(25, 45))


def test_a_layer_that_is_added_catches_up_with_one_that_has_a_checkpoint(tiny, tmp_path, monkeypatch):
    model, settings = tiny("gpt2"), {"training": TRAINING.model_copy(update={"passes": 1})}
    expected = weights(train(model, plan_in(tmp_path / "whole", layers=[0, 1], **settings)))
    train_until(2, model, plan_in(tmp_path, **settings), monkeypatch)
    train_until(3, model, plan_in(tmp_path, layers=[0, 1], **settings), monkeypatch)
    assert_close(
        weights(train(model, plan_in(tmp_path, layers=[0, 1], **settings))), expected, atol=0, rtol=0
    )


def test_raising_the_rules_version_trains_again(tiny_folder, tmp_path, monkeypatch):
    pin = pin_model("tiny", ModelSettings(source=str(tiny_folder("gpt2")), dtype="float32"))
    write_table(tmp_path / "model.parquet", MODEL_PIN, [pin])
    (tmp_path / "text").write_text("\n".join(DOCUMENTS.texts["training"]))
    settings = {"corpus": CORPUS.model_dump() | {"file": str(tmp_path / "text")}, "training": TRAINING}
    settings |= {"layers": [1], "positions": ["concept"], "processes": 1, "seed": 0}
    steps, real = [], Learner.step
    monkeypatch.setattr(Learner, "step", lambda *arguments: steps.append(1) or real(*arguments))

    def steps_with(version):
        snakemake = SimpleNamespace(
            rule="train_autoencoders",
            input={"model": str(tmp_path / "model.parquet")},
            output={"autoencoders": tmp_path / "autoencoders.parquet"},
            wildcards=SimpleNamespace(model="tiny"),
            params={"settings": canonical(settings | {"version": version})},
            config={"results": tmp_path, "runtime": {"device": "cpu"}},
            threads=1,
        )
        monkeypatch.setattr("recallscope.job.start", lambda: nullcontext(Job(snakemake)))
        steps.clear()
        runpy.run_module("recallscope.commonsense.features.scripts.train_autoencoders")
        return len(steps)

    assert [steps_with(version) for version in (1, 1, 2)] == [45, 0, 45]
    assert len(list(tmp_path.glob("cache/*/activations"))) == 2


def test_two_processes_equal_one_from_the_start_and_from_its_checkpoint(
    tiny, tiny_folder, tmp_path, monkeypatch
):
    model = tiny("gemma2")
    pin = pin_model("tiny", ModelSettings(source=str(tiny_folder("gemma2")), dtype="float32"))
    settings = {
        "pin": pin,
        "runtime": Runtime(device="cpu"),
        "corpus": Corpus(sequence_tokens=16, training_tokens=4800),  # two chunks, one for each process
        "training": TRAINING.model_copy(update={"buffer_tokens": 4800, "passes": 1, "learning_rate": 1e-3}),
    }
    expected = weights(train(model, plan_in(tmp_path / "one", layers=[0, 2], **settings)))
    train_until(7, model, plan_in(tmp_path / "two", layers=[0], **settings), monkeypatch)
    folders = launch(plan_in(tmp_path / "two", layers=[0, 2], **settings), processes=2, threads=1)
    assert folders[2].name == "layers.2.post_feedforward_layernorm"
    assert_close(weights(folders), expected, atol=1e-4, rtol=1e-3)
