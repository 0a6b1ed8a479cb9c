"""Batches that fit a memory budget, and shrink if memory runs out all the same."""

import ctypes
import logging
import platform
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from recallscope.errors import RecallscopeError
from recallscope.model.attention import SCORE_BYTES
from recallscope.model.model import Model

T = TypeVar("T")
R = TypeVar("R")
log = logging.getLogger(__name__)


def in_batches(
    model: Model, items: Sequence[T], cost: Callable[[T], float], run: Callable[[list[T]], Sequence[R]]
) -> list[R]:
    """All that `run` returns for consecutive batches of the items, whose `cost` is in bytes."""
    results: list[R] = []
    costs, start = [cost(item) for item in items], 0
    while start < len(items):
        end, used = start + 1, costs[start]
        while end < len(items) and used + costs[end] <= model.batch_bytes:
            end, used = end + 1, used + costs[end]
        try:
            results += run(list(items[start:end]))
            start = end
        except (RuntimeError, MemoryError) as error:
            if not _is_out_of_memory(error):
                raise
            if end - start == 1:
                raise RecallscopeError(f"{model.name} runs out of memory even on a batch of one.") from None
            model.batch_bytes = used / 2
            log.warning("Out of memory; batches now take %.2f GB", model.batch_bytes / 1e9)
    return results


def pass_bytes(model: Model, tokens: int, keys: int, dtype: torch.dtype | None = None) -> float:
    """The most that one layer holds at a time for a row of `tokens` that attend to `keys`."""
    tokens = tokens if model.described else max(tokens, keys)  # no prefix is shared then
    size = (dtype or model.dtype).itemsize
    return tokens * (size * (4 * model.neurons + 8 * model.width) + SCORE_BYTES * model.heads * keys)


def cache_bytes(model: Model, tokens: int) -> float:
    return tokens * model.layers * 2 * model.key_heads * model.head_size * model.dtype.itemsize


def reuse_freed_memory() -> None:
    """Has glibc keep what a batch frees for the next one, which spares a page fault for every 4 kB.

    It affects the whole process, so jobs and benchmarks call it, and the library never does.
    """
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**27)


def _is_out_of_memory(error: Exception) -> bool:
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or "can't allocate memory" in str(error)
