"""What the benchmarks share."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM

from recallscope.loading import load_model
from recallscope.model.batching import reuse_freed_memory
from recallscope.model.linear import linear
from recallscope.model.model import Model
from recallscope.services.hub import fetch_model

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
T = TypeVar("T")


def load_both(name: str = SMALL) -> tuple[Model, Any]:
    """Our model, and the same weights as transformers alone loads them."""
    reuse_freed_memory()
    peer = AutoModelForCausalLM.from_pretrained(fetch_model(name)[0], dtype=torch.float32)
    print(f"{name}, float32, {torch.get_num_threads()} threads")
    return load_model(name), peer.eval().requires_grad_(False)


def timed(work: Callable[[], T], repeats: int = 1) -> tuple[T, float]:
    """The result, and the median of the seconds taken. On one thread and no GPU they are CPU seconds."""
    alone = torch.get_num_threads() == 1 and not torch.cuda.is_available()
    clock, seconds = time.process_time if alone else time.perf_counter, []
    for _ in range(repeats):
        start = clock()
        result = work()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        seconds.append(clock() - start)
    return result, sorted(seconds)[repeats // 2]


def gap(ours: Tensor, theirs: Tensor) -> float:
    """The largest difference, as a share of the top score."""
    return float((ours - theirs).abs().max() / theirs.max())


def require(holds: bool, what: str) -> None:
    if not holds:
        raise SystemExit(f"Failed: {what}")


def compare(work: str, peer: float, ours: float, goal: float) -> None:
    print(f"{work}: peer {peer:.1f} s, recallscope {ours:.2f} s: {peer / ours:.1f}× (goal {goal:g}×)")


def matmul_rate(model: Model, size: int, multiply: Callable[[Tensor, Tensor], Tensor] = linear) -> float:
    """FLOP a second on large square matrices of the model's type."""
    square = torch.randn(size, size, dtype=model.dtype, device=model.device)
    return 2 * size**3 / timed(lambda: multiply(square, square), 9)[1]


def exact_flop(model: Model, steps: int, prompt: int) -> float:
    """The matrix products of exact attribution for one answer token: every row, forward and back."""
    layer = sum(weight.numel() for weight in model.anatomy.layers[0].block.parameters())
    row_layers = (steps - 1) * model.layers * (model.layers - 1) / 2 + model.layers - 1
    rows = (steps - 1) * model.layers + 1
    return (
        4 * (row_layers * layer + rows * model.vocabulary * model.width) + 2 * prompt * model.layers * layer
    )
