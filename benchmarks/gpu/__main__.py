"""Checks every method on the GPU, times the costly ones on random weights of Llama-2-7B's shape, and projects
both papers' hours. It downloads nothing, and exits with 1 if a check fails.

`--tiny` runs the same code on a small shape and one family, on the CPU if there is no GPU.
"""

import argparse
import time
import warnings

import torch

from benchmarks.common import require
from benchmarks.gpu.checks import run_checks
from benchmarks.gpu.projection import project
from benchmarks.gpu.timings import FULL, TINY, measure_rates
from recallscope.errors import RecallscopeError
from recallscope.model.devices import describe, uses_gpu

PAPERS_FAMILIES = ["llama2", "llama3", "mistral", "gemma2", "qwen2"]


def main(tiny: bool) -> None:
    started = time.perf_counter()
    try:
        on_gpu = uses_gpu("auto" if tiny else "cuda")
    except RecallscopeError as error:
        raise SystemExit(f"{error}\nPass --tiny to try the code on the CPU.") from None
    devices = [f"cuda:{index}" for index in range(min(torch.cuda.device_count(), 2))] if on_gpu else ["cpu"]
    print(f"torch {torch.__version__} on {describe(torch.device(devices[0]))}", flush=True)
    warnings.filterwarnings("ignore", module="recallscope|benchmarks")  # random weights hold no facts
    torch.manual_seed(0)
    failures = run_checks(["mistral"] if tiny else PAPERS_FAMILIES, devices)
    if tiny:
        print("\nAt this size the times and the projection mean nothing.")
    project(measure_rates(TINY if tiny else FULL, torch.device(devices[0])))
    print(f"\nThis took {(time.perf_counter() - started) / 60:.1f} minutes (goal 8).")
    require(not failures, ", ".join(failures))
    print("Every check passed.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true")
    main(parser.parse_args().tiny)
