"""Where a head's weights lie in its layer's projections, and projections that train only such slices."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from recallscope.model.anatomy import is_transposed, weight_of
from recallscope.model.linear import linear
from recallscope.model.model import Model


@dataclass(frozen=True)
class Slice:
    """Some of a projection's outputs, with their biases, or some of its inputs."""

    projection: Any
    of_outputs: bool
    index: Tensor

    @property
    def axis(self) -> int:
        """The axis of the stored weight that `index` runs along."""
        return int(self.of_outputs == is_transposed(self.projection))

    def values(self) -> dict[str, tuple[int, Tensor]]:
        """For `weight`, and for `bias` if the slice has one: the axis, and a copy of the present values."""
        axes = {"weight": self.axis}
        if self.of_outputs and self.projection.bias is not None:
            axes["bias"] = 0
        index = self.index.to(self.projection.weight.device)
        return {
            name: (axis, getattr(self.projection, name).detach().index_select(axis, index))
            for name, axis in axes.items()
        }


def head_slices(model: Model, heads: Iterable[tuple[int, int]], shared_keys: bool) -> list[Slice]:
    """The heads' queries, keys, values and outputs.

    Keys and values that other heads use too (grouped-query attention) are left out unless `shared_keys`.
    """

    def features(units: Iterable[int]) -> Tensor:
        starts = torch.tensor(sorted(set(units))).mul(model.head_size)
        return (starts[:, None] + torch.arange(model.head_size)).ravel()

    heads, group, slices = list(heads), model.heads // model.key_heads, []
    for number in sorted({layer for layer, _ in heads}):
        layer, own = model.anatomy.layers[number], [head for at, head in heads if at == number]
        family = model.anatomy.family
        assert family is not None
        groups = [head // group for head in own] if group == 1 or shared_keys else []
        units = [own, groups, groups]  # of the queries, the keys and the values
        if family.qkv_by_head:  # each key head follows its queries
            places = [head // group * (group + 2) + head % group for head in own]
            units = [places + [each * (group + 2) + group + part for each in groups for part in (0, 1)]]
        elif len(family.qkv) == 1:
            starts = 0, model.heads, model.heads + model.key_heads
            units = [[start + unit for start, part in zip(starts, units, strict=True) for unit in part]]
        for path, chosen in zip(family.qkv, units, strict=True):
            if chosen:
                slices.append(Slice(layer.block.get_submodule(path), True, features(chosen)))
        slices.append(Slice(layer.attention_out, False, features(own)))
    return slices


def projections(model: Model) -> list[Any]:
    """Every projection of every attention and MLP layer."""
    modules = (module for layer in model.anatomy.layers for module in layer.block.modules())
    return [module for module in modules if isinstance(module, nn.Linear) or is_transposed(module)]


class SlicedProjection(nn.Module):
    """A frozen projection in which one slice is replaced by float32 parameters of its own.

    No gradient is computed or kept for the rest, so no optimiser can touch it.
    """

    index: Tensor

    def __init__(self, part: Slice) -> None:
        super().__init__()
        self.frozen, self._of_outputs = part.projection, part.of_outputs
        self.register_buffer("index", part.index, persistent=False)
        self.axes = {name: axis for name, (axis, _) in part.values().items()}
        self.trained = nn.ParameterDict({name: values.float() for name, (_, values) in part.values().items()})

    def forward(self, inputs: Tensor) -> Tensor:
        weight = self.trained["weight"].T if is_transposed(self.frozen) else self.trained["weight"]
        if self._of_outputs:
            whole: Tensor = self.frozen(inputs)
            return whole.index_copy(-1, self.index, linear(inputs, weight, self.trained.get("bias")))
        rest: Tensor = self.frozen(inputs.index_fill(-1, self.index, 0))
        return rest + linear(inputs[..., self.index], weight)


def rank_cost(projection: nn.Module) -> int:
    """The parameters that one more rank of a low-rank update costs."""
    return sum(weight_of(projection).shape)
