"""CPU matrix products through the faster kernel for this processor and type."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

# Not chosen by a timing, since two runs on one machine must round alike.
USES_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
HAS_BFLOAT16 = torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
Multiply = Callable[[Tensor, Tensor], Tensor]


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`torch.nn.functional.linear`, with the same gradients."""
    dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else inputs.dtype
    multiply = _kernel(dtype) if inputs.device.type == "cpu" else None
    if multiply is None or type(weight) not in (Tensor, nn.Parameter) or not inputs.numel():
        return nn.functional.linear(inputs, weight, bias)
    rows, weight = inputs.reshape(-1, inputs.shape[-1]).to(dtype), weight.to(dtype)
    tracked = torch.is_grad_enabled() and (rows.requires_grad or weight.requires_grad)
    with_gradients: Callable[..., Tensor] = _Product.apply
    product = with_gradients(rows, weight, multiply) if tracked else multiply(rows, weight)
    product = product.view(*inputs.shape[:-1], -1)
    return product if bias is None else product + bias.to(dtype)


def _kernel(dtype: torch.dtype) -> Multiply | None:
    """None where torch's default is the faster."""
    if dtype == torch.bfloat16:
        return None if HAS_BFLOAT16 else _widened_product
    return onednn_product if USES_ONEDNN and dtype == torch.float32 else None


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


def _widened_product(rows: Tensor, weight: Tensor) -> Tensor:
    """Sums in float32 and rounds the result, as bfloat16 hardware does. torch's stand-in is far slower."""
    with torch.autocast("cpu", enabled=False):
        return (rows.float() @ weight.float().T).to(rows.dtype)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, multiply: Multiply) -> Tensor:
        context.multiply = multiply
        context.save_for_backward(rows if weight.requires_grad else None, weight)
        return multiply(rows.detach(), weight.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None, None]:
        rows, weight = context.saved_tensors
        for_rows, for_weight, _ = context.needs_input_grad
        return (
            context.multiply(gradient, weight.T) if for_rows else None,
            context.multiply(gradient.T, rows.T) if for_weight else None,
            None,
        )
