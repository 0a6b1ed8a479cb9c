"""A second set of modules over the same weights."""

from collections import OrderedDict
from copy import deepcopy
from typing import Any, TypeVar

from torch import Tensor, nn

M = TypeVar("M", bound=nn.Module)


def twin_of(original: M) -> M:
    """A copy with its own modules and configuration, and no hooks. Its frozen tensors share their memory."""
    stand_ins: dict[int, Any] = {}
    for module in original.modules():
        for name, value in [*vars(module).items(), *module._parameters.items(), *module._buffers.items()]:
            if isinstance(value, nn.Parameter):
                stand_ins[id(value)] = nn.Parameter(value.detach(), requires_grad=False)
            elif isinstance(value, Tensor):
                stand_ins[id(value)] = value.detach()
            elif name.endswith("_hooks") and isinstance(value, OrderedDict):
                stand_ins[id(value)] = OrderedDict()
    twin = deepcopy(original, stand_ins)
    for module in twin.modules():
        # transformers returns hidden states through hooks, which it must now install again.
        vars(module).pop("_output_capturing_hooks_installed", None)
    return twin
