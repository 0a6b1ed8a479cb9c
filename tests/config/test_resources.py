import numpy as np
import pytest
from safetensors.numpy import save_file

from recallscope.config.cluster import Cluster
from recallscope.config.models import ModelSettings, Runtime
from recallscope.config.resources import billions_of, model_request


def request(source="x-7b", dtype="bfloat16", tokens=1e6, training=None, attempt=1, device="auto", **cluster):
    model = ModelSettings(source=source, dtype=dtype)
    return model_request(model, Cluster(**cluster), Runtime(device=device), tokens, training, attempt)


@pytest.mark.parametrize(
    ("source", "billions"),
    [
        ("mistralai/Mistral-7B-Instruct-v0.2", 7),
        ("meta-llama/Llama-2-13b-hf", 13),
        ("meta-llama/Meta-Llama-3-8B-Instruct", 8),
        ("Qwen/Qwen2.5-72B", 72),
        ("Qwen/Qwen2.5-0.5B-Instruct", 0.5),
        ("Qwen/Qwen2.5-7B-Instruct-1M", 7),
        ("mistralai/Mixtral-8x7B-v0.1", 56),
        ("HuggingFaceTB/SmolLM2-135M-Instruct", 0.135),
        ("lab-7b/gpt2-medium", None),
        ("lab/model-4bit", None),
    ],
)
def test_a_size_is_read_from_the_name(source, billions):
    assert billions_of(ModelSettings(source=source)) == billions


def test_the_setting_wins_over_the_files_and_the_files_over_the_name(tmp_path):
    whole, damaged = tmp_path / "whole-7b", tmp_path / "damaged-7b"
    whole.mkdir(), damaged.mkdir()
    for part in (1, 2):
        save_file(
            {"w": np.zeros((10, 100), "float16")}, whole / f"model-{part}.safetensors", {"format": "pt"}
        )
    (damaged / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1")
    assert billions_of(ModelSettings(source=str(whole))) == 2000 / 1e9
    assert billions_of(ModelSettings(source=str(whole), billions=3)) == 3
    assert billions_of(ModelSettings(source=str(damaged))) == 7


def test_gpus_follow_from_the_weights_and_what_is_trained():
    assert request().gpu == 1
    assert request(gpu_gb=16).gpu == 2
    assert request("x-72b").gpu == 3
    assert request("x-72b", "float32").gpu == 6
    assert request(training=1).gpu == 2
    assert request("x-13b", training=1).gpu == 4
    assert request("x-72b").nodes == 1


def test_time_grows_with_the_work_and_memory_does_not():
    little, much = request(tokens=1e6), request(tokens=1e7)
    assert much.gpu_minutes == pytest.approx(2 * 7e9 * 1e7 / 20e12 / 60, rel=0.02)
    assert little.runtime < much.runtime > 2 * much.gpu_minutes
    assert little.mem_mb == much.mem_mb > 14_000


def test_more_gpus_shorten_training_alone():
    assert request(training=1, gpu_gb=40).runtime < request(training=1).runtime
    assert request(gpu_gb=16).runtime == request().runtime


def test_training_asks_for_a_python_in_each_process_and_the_weights_once():
    assert request("x-13b", training=1).mem_mb == 1000 * (4 * 4 + 26 + 52)
    assert request("x-13b", training=1, gpu_gb=40).mem_mb == 1000 * (8 * 4 + 26 + 52)


def test_a_retry_asks_for_more_up_to_the_clusters_limits():
    first, second = request(), request(attempt=2)
    assert second.mem_mb > first.mem_mb and second.runtime > first.runtime and second.gpu == first.gpu
    limited = request(attempt=4, max_gb=20, max_hours=1)
    assert (limited.mem_mb, limited.runtime) == (20_000, 60)


def test_a_cpu_run_asks_for_no_gpu_and_holds_the_training_state_itself():
    on_cpu = request(device="cpu", training=1, gpu_type="a100")
    assert (on_cpu.gpu, on_cpu.gpu_model, on_cpu.gpu_minutes) == (None, None, 0)
    assert on_cpu.mem_mb > 7 * 16_000 > request(training=1).mem_mb


def test_model_jobs_fall_back_on_the_general_partition():
    assert request(partition="all").slurm_partition == "all"
    assert request(partition="all", gpu_partition="gpu").slurm_partition == "gpu"
