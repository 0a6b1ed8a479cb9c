"""Tensors that are saved between jobs."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from recallscope.errors import RecallscopeError
from recallscope.tables.files import atomic, check_format

FORMAT_VERSION = 1


def save_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    with atomic(path) as scratch:
        content = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
        save_file(content, scratch, {"format_version": str(FORMAT_VERSION)})


@contextmanager
def open_tensors(path: Path) -> Iterator[Any]:
    try:
        with safe_open(path, "pt") as file:
            check_format(path, int((file.metadata() or {}).get("format_version", 0)), FORMAT_VERSION)
            yield file
    except SafetensorError:
        raise RecallscopeError(f"{path} is damaged. Delete it and run again.") from None
