"""`make gpu-check` at its tiny size, on pretend GPUs."""

import re
from functools import partial

import pytest
import torch

from benchmarks.gpu import checks, methods, projection, training
from benchmarks.gpu.__main__ import main
from benchmarks.gpu.timings import Rates
from tests.pretend_gpus import on_pretend_gpus

WORKS = [
    "exact attribution",
    "adaptive attribution",
    "path patching",
    "the bridge study",
    "edited generation",
]


@pytest.mark.parametrize(("count", "places"), [(1, "cuda:0"), (2, "cuda:0 and cuda:1")])
def test_every_method_is_checked_and_timed(tmp_path, count, places):
    printed = on_pretend_gpus(count, partial(main, tiny=True), tmp_path)
    assert f"bfloat16 on {places};" in printed and f"in {count} process(es)" in printed
    passed = re.findall(r"^ok +(.*):", printed, re.MULTILINE)
    assert len(passed) == 2 * len(methods.COMPARISONS) + len(training.RUNS) + 1
    assert all(re.search(rf"^{work}: [\d.,]+ ms", printed, re.MULTILINE) for work in [*WORKS, "SSFT"])
    assert len(re.findall(r"paper: [\d.,]+ GPU hours", printed)) == 2


def mix_devices():
    host, first = torch.ones(2), torch.ones(2, device="cuda", requires_grad=True)
    second, index = first.to("cuda:1"), torch.tensor([0])
    for mistake in [
        lambda: first + host,
        lambda: first[:1] * second[:1],
        lambda: host[index.to("cuda")],
        lambda: second[index.to("cuda")],
        lambda: first.index_select(0, index),
    ]:
        with pytest.raises(RuntimeError, match="same device"):
            mistake()
    with pytest.raises(TypeError, match="numpy"):
        first.detach().numpy()
    (second[index] * host.sum()).sum().backward()
    print(first.grad.device, first.grad.tolist(), second.cpu().device)


def test_pretend_gpus_refuse_and_allow_what_cuda_does(tmp_path):
    assert "cuda:0 [2.0, 0.0] cpu" in on_pretend_gpus(2, mix_devices, tmp_path)


def test_a_wrong_result_and_a_crash_each_fail_alone(monkeypatch):
    comparisons = {
        "right": lambda *_: ([1.0, 2.0], [1.0, 2.0]),
        "rounded": lambda *_: ([1.0, 2.02], [1.0, 2.0]),
        "not a number": lambda *_: ([torch.nan], [1.0]),
        "other shape": lambda *_: ([1.0], [1.0, 1.0]),
        "crash": lambda *_: 1 / 0,
    }
    monkeypatch.setattr(methods, "COMPARISONS", comparisons)
    monkeypatch.setattr(training, "RUNS", [])
    failed = [name.partition(" (")[0] for name in checks.run_checks(["llama3"], ["cpu"])]
    assert failed == ["rounded", *["not a number", "other shape", "crash"] * 2]


def test_the_projection_counts_the_papers_work_for_each_models_size():
    rates, settings = Rates(7, *[1.0] * 6), projection.papers_settings()
    twohop = projection.twohop_seconds(settings, rates)
    assert twohop["localization"] == pytest.approx(38_592 * (7 + 7 + 8) / 7)
    assert twohop["bridge"] == pytest.approx(1072 * (7 + 7 + 8) / 7)
    # Four data sets on all four models, and the training items of the nine pairs that are tuned.
    traced = (4 * (9 + 7 + 13 + 72) + 4 * (7 + 13) + 9) / 7
    assert projection.commonsense_seconds(settings, rates)["tracing"] == pytest.approx(traced * 100 * 15)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_without_a_gpu_it_says_what_to_do():
    with pytest.raises(SystemExit, match="Pass --tiny"):
        main(tiny=False)
