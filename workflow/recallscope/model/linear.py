"""CPU matrix products through the faster kernel: oneDNN with AVX-512, and torch's default without."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

# Not chosen by a timing, since two runs on one machine must round alike.
USES_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`torch.nn.functional.linear`, with the same gradients."""
    if not USES_ONEDNN:
        return nn.functional.linear(inputs, weight, bias)
    usual = inputs.device.type != "cpu" or type(weight) not in (Tensor, nn.Parameter) or not inputs.numel()
    if usual or inputs.dtype != torch.float32 or torch.is_autocast_enabled("cpu"):
        return nn.functional.linear(inputs, weight, bias)
    rows = inputs.reshape(-1, inputs.shape[-1])
    tracked = torch.is_grad_enabled() and (rows.requires_grad or weight.requires_grad)
    multiply: Callable[[Tensor, Tensor], Tensor] = _Product.apply if tracked else onednn_product
    product = multiply(rows, weight)
    product = product.view(*inputs.shape[:-1], -1)
    return product if bias is None else product + bias


def accelerate_linears(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = Linear


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def onednn_product(rows: Tensor, weight: Tensor) -> Tensor:
    """rows @ weight.T"""
    if not (weight.is_contiguous() or weight.T.is_contiguous()):
        weight = weight.contiguous()
    result: Tensor = torch.ops.mkldnn._linear_pointwise(rows.contiguous(), weight, None, "none", [], "")
    return result


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(rows if weight.requires_grad else None, weight)
        return onednn_product(rows.detach(), weight.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:
        rows, weight = context.saved_tensors
        for_rows, for_weight = context.needs_input_grad
        return (
            onednn_product(gradient, weight.T) if for_rows else None,
            onednn_product(gradient.T, rows.T) if for_weight else None,
        )
