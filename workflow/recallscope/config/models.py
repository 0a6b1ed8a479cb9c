"""Which models run, and on what."""

import os
import re
from pathlib import Path, PurePath
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from recallscope.config.base import Distinct, ExistingPath, Section, distinct
from recallscope.config.families import FamilyGiven

Dtype = Literal["float32", "bfloat16"]
Mode = Literal["through_mlps", "direct"]
"""How a patched component reaches the logits."""


class ModelSettings(Section):
    """One model. A study may name a hub id or a folder directly; an entry here is for anything more."""

    source: str = Field(min_length=1)
    """A Hugging Face id or a folder, of a model or of a peft adapter that names its base."""
    revision: str | None = None
    """A branch, tag or commit. Either way, the commit is pinned at download."""
    dtype: Dtype | None = None
    """Overrides `runtime.dtype`."""
    chat: bool | None = None
    """Whether prompts use the chat template. By default they do when the tokenizer has one, unless it is
    a base model that never ends that template's turns, as Qwen's are."""
    adapter: str | None = Field(None, min_length=1)
    """A peft adapter's folder or id, merged into `source` whichever base it names."""
    delta: ExistingPath | None = None
    """A delta written by the `ssft` target, applied on top of `source`."""
    family: FamilyGiven | None = None
    """For an architecture that is not listed in `docs/models.md`: the name of a family that is built alike,
    or a description. `other` reads only the residual stream."""
    billions: float | None = Field(None, gt=0)
    """Parameters in billions, for cluster requests. By default it is read from the name or the folder."""


class Runtime(Section):
    """How models are run. Only `dtype` changes results, and only it causes reruns."""

    dtype: Dtype = "float32"
    """The type of the weights. Softmax, sums and trained parameters are float32 either way."""
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """`cpu`, `cuda`, `cuda:N`, or `auto`: every visible GPU if there is one, else the CPU."""
    batch_gb: float | None = Field(None, gt=0)
    """Memory for one batch's activations. By default 1 GB on a CPU, and half of what is free on a GPU."""


def _each_revision(names: list[str]) -> list[str]:
    parts = map(split_revision, names)
    return distinct(
        [
            f"{name}@{revision.strip()}" if revision else name
            for name, revisions in parts
            for revision in (revisions or "").split(",")
        ]
    )


ModelNames = Annotated[Distinct[str], AfterValidator(_each_revision)]
"""`NAME@A,B` stands for `NAME@A` and `NAME@B`, two revisions of a model on the hub."""


def is_folder(name: str) -> bool:
    return os.path.isdir(Path(name).expanduser())  # noqa: PTH112 (Path.is_dir raises for a long name)


def split_revision(name: str) -> tuple[str, str | None]:
    source, _, revision = name.rpartition("@")
    on_disk = is_folder(name) or is_folder(source)
    return (source, revision) if source and revision and not on_disk else (name, None)


def model_label(name: str) -> str:
    """The name that a model has in paths and tables."""
    return re.sub(r"[^\w.-]", "-", PurePath(name).name) or "model"
