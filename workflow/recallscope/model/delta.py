"""What tuning changed in a model, as one safetensors file.

Tensors are named `PARAMETER/PART`. A parameter has `values` (all of it), `values` with `index0` or `index1`
(its slices along that axis), or `left` and `right` (their product is added to it).
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from recallscope.errors import RecallscopeError
from recallscope.tables.files import atomic, check_format

FORMAT_VERSION = 1
Change = dict[str, Tensor]
"""The parts of one parameter's change."""


def save_delta(path: str | Path, changes: Mapping[str, Change], source: str, revision: str) -> None:
    """`source` and `revision` name the base model."""
    tensors = {
        f"{name}/{part}": tensor.detach().cpu().contiguous()
        for name, change in changes.items()
        for part, tensor in change.items()
    }
    metadata = {"recallscope_delta": str(FORMAT_VERSION), "source": source, "revision": revision}
    with atomic(path) as scratch:
        save_file(tensors, scratch, metadata)


def apply_delta(
    hf_model: nn.Module, path: str | Path, revision: str, former: Callable[[], str] | None = None
) -> None:
    """Writes a delta into the weights of the model that it was tuned from, whose revision is given.

    `former` works out the revision that an earlier release gave the same model.
    """
    try:
        with safe_open(path, "pt") as file:
            _check_base(path, file.metadata() or {}, revision, former)
            parts = defaultdict(list)
            for key in file.offset_keys():
                name, _, part = key.rpartition("/")
                parts[name].append(part)
            for name, found in parts.items():
                change = {part: file.get_tensor(f"{name}/{part}") for part in found}
                try:
                    _write(hf_model.get_parameter(name), change)
                except (AttributeError, IndexError, KeyError, RuntimeError, ValueError) as error:
                    raise RecallscopeError(f"The delta {path} does not fit '{name}': {error}") from None
    except (OSError, SafetensorError) as error:
        raise RecallscopeError(f"The delta {path} cannot be read: {error}") from None


def _check_base(
    path: str | Path, metadata: Mapping[str, str], revision: str, former: Callable[[], str] | None
) -> None:
    version = metadata.get("recallscope_delta", "")
    if not version.isdecimal():
        raise RecallscopeError(f"{path} is not a delta written by the `ssft` target.")
    check_format(path, int(version), FORMAT_VERSION)
    if (base := metadata.get("revision")) != revision and not (former and base == former()):
        raise RecallscopeError(
            f"The delta {path} was tuned from '{metadata.get('source')}' at revision "
            f"{metadata.get('revision')}, but this model's revision is {revision}. "
            "Set `source` and `revision` to the model that it was tuned from."
        )


@torch.no_grad()
def _write(weight: Tensor, change: Change) -> None:
    change = {part: tensor.to(weight.device) for part, tensor in change.items()}
    if not all(tensor.isfinite().all() for tensor in change.values()):
        raise ValueError("it holds values that are not finite")
    values = (
        torch.addmm(weight.float(), change["left"], change["right"]) if "left" in change else change["values"]
    )
    axis = next((axis for axis in (0, 1) if f"index{axis}" in change), None)
    if axis is not None:
        weight.index_copy_(axis, change[f"index{axis}"], values.to(weight.dtype))
    elif values.shape == weight.shape:
        weight.copy_(values)
    else:
        raise ValueError(f"its shape is {list(values.shape)}, not {list(weight.shape)}")
