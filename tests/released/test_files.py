"""Files that release 0.1.0 stored open whole, and its unfinished work goes on."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pytest
from safetensors.torch import load_file
from torch.testing import assert_close

from recallscope import load_model
from recallscope.commonsense.features.topk import Learner
from recallscope.commonsense.features.training import train
from recallscope.tables.parquet import read_provenance, read_table
from recallscope.tuning.task import launch
from recallscope.tuning.training import Trainer
from tests.released import recipe

FILES = Path(__file__).with_name("files")
EXPECTED = json.loads((FILES / "expected.json").read_bytes())
(AUTOENCODER,) = FILES.glob("autoencoder/*/*")


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "files"))


def count_steps(owner, monkeypatch):
    steps, real = [], owner.step
    monkeypatch.setattr(owner, "step", lambda *arguments: steps.append(1) or real(*arguments))
    return steps


@pytest.mark.parametrize("name", ["pin", "census", "active"])
def test_a_table_opens_whole(name):
    rows = pa.Table.from_pandas(read_table(f"{name}.parquet")).to_pylist()
    assert rows == EXPECTED[name]
    assert read_provenance(f"{name}.parquet")["seed"] == 3


def test_a_delta_gives_the_same_model():
    tuned = load_model("model", delta="tuned-by-1.safetensors")
    norms = {name: float(weight.norm()) for name, weight in tuned.hf.named_parameters()}
    assert norms == pytest.approx(EXPECTED["tuned_norms"], rel=1e-6)


def test_an_autoencoder_and_its_saved_work_need_no_pass_through_the_model():
    model = recipe.tiny_model()
    with model.anatomy.layers[0].block.register_forward_pre_hook(lambda *_: pytest.fail("computed again")):
        found = recipe.measure(model, train(model, recipe.plan("autoencoder"))[1])
    assert [found[name] for name in ("census", "active")] == [EXPECTED["census"], EXPECTED["active"]]
    assert found["losses"] == EXPECTED["losses"]


@pytest.mark.parametrize("processes", [1, 2])
def test_tuning_resumes_from_a_checkpoint(processes, monkeypatch):
    task, steps = recipe.task(f"tuned-by-{processes}"), count_steps(Trainer, monkeypatch)
    task.delta.unlink(missing_ok=True)
    assert_close(launch(task, 1).steps, EXPECTED["steps"], atol=0, rtol=1e-4)
    assert len(steps) == 2
    assert_close(load_file(task.delta), load_file(FILES / "tuned-by-1.safetensors"), atol=2e-5, rtol=0)


@pytest.mark.parametrize(("name", "left"), [("interrupted-1", 3), ("interrupted-2", 3), ("new", 8)])
def test_an_autoencoder_resumes_from_a_checkpoint_to_the_released_weights(name, left, monkeypatch):
    steps = count_steps(Learner, monkeypatch)
    folder = train(recipe.tiny_model(), recipe.plan(name))[1]
    assert len(steps) == left
    assert_close(*(load_file(each / "sae.safetensors") for each in (folder, AUTOENCODER)), atol=1e-4, rtol=0)
