"""Computing in float32 with weights that are kept in bfloat16.

bfloat16 holds eight significant bits, so a patch that moves the residual stream by a few thousandths is lost
in the rounding. Weights are therefore upcast as they are needed, one layer at a time.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor, nn

from recallscope.model.model import Model


def agrees(ours: Tensor, theirs: Tensor, dtype: torch.dtype) -> bool:
    """Whether two ways to compute something in this type differ only by its rounding."""
    ours, theirs = ours.float().cpu(), theirs.float().cpu()
    return bool((ours - theirs).norm() <= (1e-3 if dtype == torch.float32 else 5e-2) * theirs.norm())


@contextmanager
def upcast(*modules: nn.Module | None) -> Iterator[None]:
    """Meanwhile these modules hold float32 copies of their weights. It is not for gradients."""
    with _upcast(weight for module in modules if module is not None for weight in module.parameters()):
        yield


@contextmanager
def passes_in_float32(model: Model) -> Iterator[None]:
    """Meanwhile every pass computes in float32, and needs a prefix in float32.

    The unembedding stays as it is, so take logits with `chosen_logits`.
    """
    if model.dtype == torch.float32:
        yield
        return
    blocks, embedding = model.anatomy.blocks, model.hf.get_input_embeddings()
    large = {weight for module in [*blocks, embedding] for weight in module.parameters()}
    with ExitStack() as hooks, ExitStack() as current:

        def move_to(block: nn.Module, _: object) -> None:
            current.close()
            current.enter_context(upcast(block))

        hooks.enter_context(_upcast(set(model.anatomy.body.parameters()) - large))
        hooks.enter_context(embedding.register_forward_hook(lambda _, __, embedded: embedded.float()))
        for block in blocks:
            hooks.enter_context(block.register_forward_pre_hook(move_to))
        yield


@contextmanager
def _upcast(weights: Iterable[Tensor]) -> Iterator[None]:
    kept = {weight: weight.data for weight in weights if weight.dtype == torch.bfloat16}
    try:
        for weight, data in kept.items():
            with torch.inference_mode(data.is_inference()):
                weight.data = data.float()
        yield
    finally:
        for weight, data in kept.items():
            weight.data = data
