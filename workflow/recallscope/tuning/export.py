"""A tuned model as a folder that plain `from_pretrained` loads."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from recallscope.config.models import Runtime
from recallscope.model.loading import load_pinned


def merge(pin: Mapping[str, Any], delta: str | Path, folder: str | Path) -> None:
    """Writes the base model with the delta applied, and its tokenizer: whole or not at all."""
    model = load_pinned({**pin, "delta": delta}, Runtime(device="cpu"))
    target = Path(folder)
    scratch = target.with_name(f".unfinished.{target.name}")
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        model.hf.save_pretrained(scratch)
        model.tokenizer.save_pretrained(scratch)
        scratch.replace(target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
