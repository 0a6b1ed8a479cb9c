"""Making trainable what a method trains, and reading off what it changed."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from recallscope.distributed.team import whole
from recallscope.model.anatomy import is_transposed
from recallscope.model.delta import Change
from recallscope.model.model import Model
from recallscope.model.slices import SlicedProjection, head_slices, projections, rank_cost
from recallscope.tuning.components import Components

_ADAPTER = "default"
_LORA_SCALE = 2  # alpha / rank


def selective_size(model: Model, components: Components, shared_keys: bool) -> int:
    """The parameters of these components."""
    slices = head_slices(model, components.heads, shared_keys)
    mlps = (model.anatomy.layers[layer].mlp for layer in components.mlps)
    in_heads = sum(values.numel() for part in slices for _, values in part.values().values())
    return in_heads + sum(parameter.numel() for mlp in mlps for parameter in mlp.parameters())


def make_trainable(model: Model, method: str, components: Components, shared_keys: bool, seed: int) -> None:
    """Afterwards exactly the parameters that the method trains require a gradient."""
    names = {module: name for name, module in model.hf.named_modules()}
    if method == "sft":
        for module in (model.anatomy.body, model.anatomy.unembedding):  # and no vision tower
            module.requires_grad_(True)
    elif method == "lora":
        targets = projections(model)
        ranks = lora_ranks(
            [rank_cost(each) for each in targets], selective_size(model, components, shared_keys)
        )
        by_name = {names[each]: rank for each, rank in zip(targets, ranks, strict=True) if rank}
        _add_lora(model.hf, by_name, is_transposed(targets[0]), seed)
    else:
        for part in head_slices(model, components.heads, shared_keys):
            model.hf.set_submodule(names[part.projection], SlicedProjection(part))
        for layer in components.mlps:
            model.anatomy.layers[layer].mlp.requires_grad_(True)


def lora_ranks(costs: list[int], budget: int) -> list[int]:
    """Ranks that differ by one at most, and cost the budget to within half a rank of one projection."""
    rank, spare = divmod(budget, sum(costs))
    ranks, seen, spent = [], 0, 0
    for cost in costs:
        seen += cost
        # The spare parameters are handed out evenly along the depth.
        extra = spent + cost / 2 <= spare * seen / sum(costs)
        spent += cost * extra
        ranks.append(rank + extra)
    return ranks if any(ranks) else [*ranks[:-1], 1]


def changes(hf: Any, whole_dtype: torch.dtype) -> Iterator[tuple[str, Change]]:
    """What a delta holds, under the base model's parameter names. Every process of a team must read it all.

    Parameters that were trained whole come in `whole_dtype`.
    """
    covered = set()
    for name, module in hf.named_modules():
        if isinstance(module, SlicedProjection):
            for part, parameter in module.trained.items():
                yield (
                    f"{name}.{part}",
                    {"values": _value(parameter), f"index{module.axes[part]}": module.index.cpu().clone()},
                )
        elif hasattr(module, "lora_A"):
            left = _value(module.lora_B[_ADAPTER].weight) * module.scaling[_ADAPTER]
            right = _value(module.lora_A[_ADAPTER].weight)
            left, right = (right.T, left.T) if is_transposed(module.base_layer) else (left, right)
            yield f"{name}.weight", {"left": left, "right": right}
        else:
            continue
        covered |= set(module.parameters())
    for name, parameter in hf.named_parameters():
        if parameter.requires_grad and parameter not in covered:
            yield name, {"values": _value(parameter).to(whole_dtype)}


def _value(parameter: Tensor) -> Tensor:
    return whole(parameter.detach()).cpu()


def _add_lora(hf: Any, ranks: dict[str, int], transposed: bool, seed: int) -> None:
    from peft import LoraConfig, inject_adapter_in_model  # slow to import

    alphas = {name: _LORA_SCALE * rank for name, rank in ranks.items()}
    config = LoraConfig(
        target_modules=list(ranks), rank_pattern=ranks, alpha_pattern=alphas, fan_in_fan_out=transposed
    )
    with torch.random.fork_rng([]):
        torch.manual_seed(seed)
        inject_adapter_in_model(config, hf, _ADAPTER)
