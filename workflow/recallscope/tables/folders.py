"""Folders that appear whole or not at all."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A scratch folder that becomes `path` once the block has ended well, unless another job was first."""
    scratch = path.with_name(f".{uuid.uuid4().hex}.{path.name}")
    scratch.mkdir(parents=True)
    try:
        yield scratch
        if not path.exists():
            scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
