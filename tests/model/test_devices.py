import pytest
import torch

from recallscope import RecallscopeError, load_model
from recallscope.distributed.launch import run_team
from recallscope.model.devices import uses_gpu


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)


def train(device, folder):
    options = {"section": "", "if_out_of_memory": "", "patience": None, "folder": folder}
    return run_team(lambda team: team.device.type, device, None, 1, **options)


@pytest.mark.parametrize(
    ("cuda", "cure"), [("13.0", "a driver for CUDA 13\\."), (None, "built without CUDA")]
)
def test_a_job_that_holds_a_gpu_and_sees_none_stops_with_the_cure(
    tiny_folder, tmp_path, monkeypatch, cuda, cure
):
    monkeypatch.setenv("SLURM_GPUS_ON_NODE", "1")
    monkeypatch.setattr(torch.version, "cuda", cuda)
    for start in (lambda: load_model(tiny_folder("gpt2"), device="auto"), lambda: train("auto", tmp_path)):
        with pytest.raises(RecallscopeError, match=f"Slurm gave this job a GPU, but torch sees none.*{cure}"):
            start()
    assert not uses_gpu("cpu")


def test_elsewhere_only_a_gpu_that_is_named_is_missed_and_the_log_names_the_device(tmp_path, caplog):
    with caplog.at_level("INFO", "recallscope"):
        assert train("auto", tmp_path) == "cpu"
    assert "on the CPU with 1 thread" in caplog.text
    with pytest.raises(RecallscopeError, match="'cuda:1' was asked for, but torch sees no GPU"):
        uses_gpu("cuda:1")
