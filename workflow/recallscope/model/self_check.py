"""Refusing an untested architecture unless our passes reproduce it."""

import torch
from torch import Tensor

from recallscope.model.anatomy import unsupported
from recallscope.model.engine import LastPositions, Scaling
from recallscope.model.model import Model
from recallscope.model.traces import capture


def check_architecture(model: Model) -> None:
    try:
        fault = _first_fault(model)
    except Exception as error:
        fault = f"our pass fails on it ({type(error).__name__}: {error})"
    if fault:
        raise unsupported(model.hf, fault)
    # A short check cannot show how the model treats text beyond these lengths.
    for name in ("sliding_window", "attention_chunk_size", "original_max_position_embeddings"):
        model.context = min(model.context, getattr(model.hf.config, name, None) or model.context)


def _first_fault(model: Model) -> str | None:
    tolerance = 1e-3 if model.dtype == torch.float32 else 5e-2

    def same(ours: Tensor, theirs: Tensor) -> bool:
        ours, theirs = ours.float().cpu(), theirs.float().cpu()
        return bool((ours - theirs).norm() <= tolerance * theirs.norm())

    tokens = model.encode("The river that runs through the old town is crossed by seven bridges")
    with torch.no_grad():
        logits = model.hf(torch.tensor([tokens], device=model.device)).logits[0, -1]
        seen = capture(
            model, [tokens], [[-1]], ["resid_pre", "attn_out", "resid_mid", "gate", "mlp_out", "resid_post"]
        )
        at = seen[0]
        if not same(model.unembed(at["resid_post"][-1, 0]), logits):
            return "our pass does not reproduce its logits"
        if not same(at["attn_out"], at["resid_mid"] - at["resid_pre"]):
            return "its attention is not simply added to the residual stream"
        if not same(at["mlp_out"], at["resid_post"] - at["resid_mid"]):
            return "its MLPs are not simply added to the residual stream"
    target = int(logits.argmax())
    last = LastPositions(model, [tokens], [(0, len(tokens) - 1, target)])
    _, probability = last.gradients([Scaling(0, 0, 1.0)])
    if not same(probability.log(), logits.float().log_softmax(-1)[target][None]):
        return "running its last position alone gives other probabilities"
    return None
