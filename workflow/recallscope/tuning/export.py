"""A tuned model as a folder that plain `from_pretrained` loads."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from recallscope.config.models import Runtime
from recallscope.loading import load_pinned
from recallscope.tables.files import atomic_folder


def merge(pin: Mapping[str, Any], delta: str | Path, folder: str | Path) -> None:
    """Writes the base model with the delta applied, and its tokenizer: whole or not at all."""
    model = load_pinned({**pin, "delta": delta}, Runtime(device="cpu"))
    with suppress(FileNotFoundError):
        Path(folder).rmdir()  # one that holds files must not pass for the result
    with atomic_folder(Path(folder)) as scratch:
        model.hf.save_pretrained(scratch)
        model.tokenizer.save_pretrained(scratch)
