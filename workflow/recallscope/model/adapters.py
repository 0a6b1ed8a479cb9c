"""peft's adapters, made visible to the methods that read a projection's weight."""

from typing import Any

import torch
from torch import Tensor, nn

from recallscope.config.families import Family
from recallscope.errors import RecallscopeError
from recallscope.model.anatomy import dissect, weight_of
from recallscope.model.precision import agrees
from recallscope.model.sharing import twin_of

TESTED_ADAPTERS = ("LORA", "ADALORA", "IA3", "LOHA", "LOKR")
_NOT_LINEAR = ("alora_invocation_tokens", "arrow_config", "target_parameters")
"""LoRA's options under which a layer is no longer one fixed matrix."""


class Adapted(nn.Module):
    """Runs an adapted projection as peft does. Its `weight` and `bias` include the adapter.

    They are worked out when asked for, so they follow training and take no lasting memory.
    """

    def __init__(self, adapter: Any) -> None:
        super().__init__()
        self.adapter = adapter

    def forward(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.adapter(inputs)
        return outputs

    @property
    def weight(self) -> Tensor:
        if self.adapter.merged or self.adapter.disable_adapters:
            return weight_of(self.adapter.get_base_layer())
        merged = twin_of(self.adapter)
        for parameter in merged.get_base_layer().parameters():
            parameter.data = parameter.data.clone()  # peft merges in place
        merged.merge()
        return weight_of(merged.get_base_layer())

    @property
    def bias(self) -> Tensor:
        weight = weight_of(self.adapter.get_base_layer())
        return self.forward(weight.new_zeros(1, weight.shape[1]))[0]


def check_adapters(source: Any) -> None:
    for config in source.peft_config.values():
        option = next((name for name in _NOT_LINEAR if getattr(config, name, None)), None)
        if option or config.peft_type not in TESTED_ADAPTERS:
            raise RecallscopeError(
                f"An adapter with {option or config.peft_type.value} is not supported. The tested kinds are "
                f"{', '.join(TESTED_ADAPTERS)}; if yours can be merged, load what merge_and_unload() returns."
            )
    for module in source.modules():
        # A pass would unmerge it, in the weights that the user's model shares.
        if vars(module).get("merged_adapters") and module.disable_adapters:
            raise RecallscopeError("The adapter is both merged and disabled. Call unmerge_adapter() first.")


@torch.no_grad()
def expose_adapters(hf: Any, family: Family | str | None = None) -> None:
    """Wraps the adapted projections whose weights our methods read, and checks those weights."""
    anatomy, names = dissect(hf, family), {module: name for name, module in hf.named_modules()}
    layers = anatomy.layers if anatomy.family else []
    read = [part for layer in layers for part in (layer.attention_out, layer.down)]
    for projection in [*read, anatomy.unembedding]:
        name = names[projection]
        if hasattr(type(projection), "merge"):
            projection = Adapted(projection)
            hf.set_submodule(name, projection)
        if any(projection.children()) and not _is_its_weight(projection):
            raise RecallscopeError(
                f"The adapter on {name} is not supported. Load what merge_and_unload() returns."
            )


def _is_its_weight(projection: Any) -> bool:
    weight = weight_of(projection)
    inputs = torch.arange(weight.shape[1]).sin()[None].to(weight)
    try:
        given = projection(inputs)
    except RuntimeError:
        return False
    ours = nn.functional.linear(inputs, weight, getattr(projection, "bias", None))
    return agrees(ours, given, weight.dtype)
