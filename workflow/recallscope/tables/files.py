"""Files that appear whole or not at all."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recallscope.errors import RecallscopeError


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """A scratch path that becomes `path` once the block has ended well."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex}.{target.name}")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def check_format(path: str | Path, found: object, supported: int) -> None:
    if found != supported:
        raise RecallscopeError(
            f"{path} has format version {found}; this recallscope reads version {supported}. "
            "If a later release wrote it, upgrade."
        )
