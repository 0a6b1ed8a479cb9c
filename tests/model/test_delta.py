import pytest
import torch
from safetensors.torch import save_file

from recallscope import load_model
from recallscope.errors import RecallscopeError
from recallscope.model.delta import save_delta
from tests.tiny import save_tiny_model

NAME = "model.layers.0.self_attn.q_proj.weight"
ROWS = {"values": torch.ones(2, 32), "index0": torch.tensor([1, 5])}


def test_a_delta_is_refused_on_other_weights_of_the_same_shape(tiny, tiny_folder, tmp_path):
    save_delta(tmp_path / "delta", {NAME: ROWS}, "the-base", tiny("llama2").identity["revision"])
    tuned = load_model(tiny_folder("llama2"), delta=tmp_path / "delta")
    assert (tuned.hf.get_parameter(NAME) == 1).all(1).nonzero().ravel().tolist() == [1, 5]
    assert tuned.identity != tiny("llama2").identity
    with pytest.raises(RecallscopeError, match="was tuned from 'the-base'"):
        load_model(save_tiny_model("llama2", tmp_path / "other", seed=1), delta=tmp_path / "delta")


@pytest.mark.parametrize(
    "changes",
    [
        {"no.such.weight": ROWS},
        {NAME: {"values": torch.ones(1, 32)}},
        {NAME: ROWS | {"index0": torch.tensor([1, 99])}},
        {NAME: ROWS | {"values": torch.full((2, 32), torch.nan)}},
    ],
    ids=["name", "shape", "index", "nan"],
)
def test_a_delta_that_does_not_fit_is_refused(tiny, tiny_folder, tmp_path, changes):
    save_delta(tmp_path / "delta", changes, "tiny", tiny("llama2").identity["revision"])
    with pytest.raises(RecallscopeError, match="does not fit"):
        load_model(tiny_folder("llama2"), delta=tmp_path / "delta")


def test_other_files_are_refused(tiny_folder, tmp_path):
    save_file({"a": torch.ones(9)}, tmp_path / "later", {"recallscope_delta": "2"})
    (tmp_path / "cut").write_bytes((tmp_path / "later").read_bytes()[:-4])
    for path, message in [
        (tmp_path / "later", "format version 2"),
        (tmp_path / "cut", "cannot be read"),
        (tiny_folder("llama2") / "model.safetensors", "is not a delta"),
    ]:
        with pytest.raises(RecallscopeError, match=message):
            load_model(tiny_folder("llama2"), delta=path)
