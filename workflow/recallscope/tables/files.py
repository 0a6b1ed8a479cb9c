"""Files and folders that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from recallscope.errors import RecallscopeError


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """A scratch path that becomes `path` once the block has ended well."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = _scratch(target)
    try:
        yield scratch
        _give_usual_mode([scratch])
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A scratch folder that becomes `path` once the block has ended well, unless another job was first."""
    scratch = _scratch(path)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        _give_usual_mode(scratch.iterdir())
        if not path.exists():
            scratch.rename(path)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def check_format(path: str | Path, found: object, supported: int) -> None:
    if found != supported:
        raise RecallscopeError(
            f"{path} has format version {found}; this recallscope reads version {supported}. "
            "If a later release wrote it, upgrade."
        )


def _scratch(path: Path) -> Path:
    """A kill may leave it behind, so it must match no pattern that the finished file does."""
    return path.with_name(f".{uuid.uuid4().hex}.{path.name}.part")


def _give_usual_mode(paths: Iterable[Path]) -> None:
    """safetensors writes for the owner alone, which would lock out the rest of a lab."""
    for path in [path for path in paths if path.is_file() and not path.stat().st_mode & 0o077]:
        probe = _scratch(path)
        probe.touch()
        shutil.copymode(probe, path)
        probe.unlink()
