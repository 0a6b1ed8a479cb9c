"""Refusing an untested architecture unless our passes reproduce it."""

from typing import get_args

import torch
from torch import Tensor

from recallscope.model.anatomy import Site, unsupported, weight_of
from recallscope.model.attention import PackedRows
from recallscope.model.engine import LastPositions, Scaling
from recallscope.model.in_step import InStep
from recallscope.model.model import Model
from recallscope.model.precision import agrees
from recallscope.model.traces import capture, run

_TEXT = "The river that runs through the old town is crossed by seven bridges"


@torch.no_grad()
def check_architecture(model: Model) -> None:
    try:
        fault = _fault_in_stream(model) or (_fault_in_parts if model.described else _fault_in_steps)(model)
    except Exception as error:
        reason = str(error).partition("\n")[0]
        fault = f"our pass fails on it ({type(error).__name__}: {reason})"
    if fault:
        raise unsupported(model.hf, fault)
    # A short check cannot show whether our attention follows the model's beyond these lengths.
    for name in ("sliding_window", "attention_chunk_size") if model.described else ():
        model.context = min(model.context, getattr(model.anatomy.config, name, None) or model.context)


def _same(model: Model, ours: Tensor, theirs: Tensor) -> bool:
    return agrees(ours, theirs, model.dtype)


def _own_logits(model: Model, tokens: list[int]) -> Tensor:
    logits: Tensor = model.hf(torch.tensor([tokens], device=model.device), use_cache=False).logits[0]
    return logits


def _fault_in_stream(model: Model) -> str | None:
    tokens = model.encode(_TEXT)
    logits, short = _own_logits(model, tokens), len(tokens) // 2
    at, earlier = capture(model, [tokens, tokens], [[-1], [short]], ["resid_pre", "resid_post"])
    if at["resid_post"].shape != (model.layers, 1, model.width):
        return "its layers do not hand on one vector for each token"
    if not _same(model, model.unembed(at["resid_post"][-1, 0]), logits[-1]):
        return "our pass does not reproduce its logits"
    if not _same(model, model.unembed(earlier["resid_post"][-1, 0]), logits[short]):
        return "a token's state depends on later tokens, or on other rows of the batch"
    if not _same(model, at["resid_pre"][1:], at["resid_post"][:-1]):
        return "a layer's output is not the next layer's input"
    edited = run(
        model, PackedRows([tokens]), {(model.layers - 1, "resid_post"): lambda stream: stream.flip(0)}
    )
    if not _same(model, model.logits(edited), logits.flip(0)):
        return "an edit of its residual stream does not reach its logits"
    return None


def _fault_in_steps(model: Model) -> str | None:
    tokens, reader = model.encode(_TEXT), InStep(model)
    rows = [tokens, tokens[::-1]]
    for part in (slice(-2), slice(-2, -1), slice(-1, None)):
        states = reader.read([row[part] for row in rows])
    if not _same(model, model.logits(states), torch.stack([_own_logits(model, row)[-1] for row in rows])):
        return "decoding with its cache gives other logits than a whole pass"
    return None


def _fault_in_parts(model: Model) -> str | None:
    tokens = model.encode(_TEXT)
    logits = _own_logits(model, tokens)[-1]
    (at,) = capture(model, [tokens], [[-1]], get_args(Site))
    if not _same(model, at["attn_out"], at["resid_mid"] - at["resid_pre"]):
        return "its attention is not simply added to the residual stream"
    if not _same(model, at["mlp_out"], at["resid_post"] - at["resid_mid"]):
        return "its MLPs are not simply added to the residual stream"
    for index, layer in enumerate(model.anatomy.layers):
        read = at["resid_pre" if layer.parallel else "resid_mid"][index].to(weight_of(layer.down).device)
        if not _same(model, layer.run_mlp(read), at["mlp_out"][index]):
            return "its MLPs do not read the residual stream where the family says"
    target = int(logits.argmax())
    last = LastPositions(model, [tokens], [(0, len(tokens) - 1, target)])
    _, probability = last.gradients([Scaling(0, 0, 1.0)])
    if not _same(model, probability.log(), logits.float().log_softmax(-1)[target][None]):
        return "running its last position alone gives other probabilities"
    return None
