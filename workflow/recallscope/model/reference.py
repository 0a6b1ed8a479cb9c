"""The plain attribution loop: a whole pass for each layer and step. The fast paths are tested against it."""

from collections.abc import Sequence

import torch
from torch import Tensor

from recallscope.model.model import Model


def plain_scores(model: Model, tokens: Sequence[int], target: int, steps: int) -> Tensor:
    """Eq. 12 for one token, as [layers, neurons]. It uses none of our attention, traces or engine."""
    inputs = torch.tensor([list(tokens)] * steps, device=model.device)
    return torch.stack([_layer_scores(model, layer.down, inputs, target) for layer in model.anatomy.layers])


def _layer_scores(model: Model, down: torch.nn.Module, inputs: Tensor, target: int) -> Tensor:
    seen: list[Tensor] = []

    def scale(_: torch.nn.Module, arguments: tuple[Tensor]) -> Tensor:
        (neurons,) = arguments
        alphas = torch.arange(1, len(inputs) + 1, device=neurons.device)[:, None] / len(inputs)
        scaled = (alphas * neurons[:, -1]).to(neurons.dtype).requires_grad_()
        seen.extend([neurons[0, -1], scaled])
        return torch.cat([neurons[:, :-1], scaled[:, None]], 1)

    with down.register_forward_pre_hook(scale), torch.enable_grad():
        logits = model.hf(inputs, logits_to_keep=1, use_cache=False).logits[:, -1]
        (gradient,) = torch.autograd.grad(logits.float().softmax(-1)[:, target].sum(), seen[1])
    return (seen[0].float() * gradient.float().mean(0)).to(model.device)
