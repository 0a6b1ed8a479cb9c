"""Making a transformers model ready for our passes."""

import logging
from typing import Any

import torch

from recallscope.config.families import OTHER, Family
from recallscope.errors import RecallscopeError
from recallscope.model.anatomy import TESTED_FAMILIES, unsupported
from recallscope.model.attention import IMPLEMENTATION
from recallscope.model.linear import accelerate_linears
from recallscope.model.model import Model
from recallscope.model.self_check import check_architecture

log = logging.getLogger(__name__)


def wrap(
    hf: Any,
    tokenizer: Any,
    name: str,
    identity: dict[str, Any],
    batch_gb: float | None = None,
    family: Family | str | None = None,
) -> Model:
    """Takes over a transformers model, and changes it. `borrowing` is for one that a user still needs."""
    hf.eval().requires_grad_(False)
    accelerate_linears(hf)
    budget = batch_gb * 1e9 if batch_gb else _default_batch_bytes(hf)

    def prepared(family: Family | str | None) -> Model:
        hf.config._attn_implementation = "eager"
        try:
            model = Model(hf, tokenizer, name, identity, bool(identity.get("chat")), budget, family)
        except (AttributeError, RuntimeError, TypeError, ValueError) as error:
            raise unsupported(hf, f"its parts cannot be found ({type(error).__name__}: {error})") from None
        if model.described:
            hf.config._attn_implementation = IMPLEMENTATION
        if family or not model.described or hf.config.model_type not in TESTED_FAMILIES:
            check_architecture(model)
        model.context = min(model.context, _steady_rotation(model.anatomy.config) or model.context)
        return model

    try:
        return prepared(family)
    except RecallscopeError as error:
        if family:
            raise
        log.info("Only the residual stream of %s will be read. %s", name, error)
    return prepared(OTHER)


def _steady_rotation(config: Any) -> int | None:
    """Past this length Phi-3 rotates every position otherwise, so a prefix's keys would no longer hold."""
    rope = getattr(config, "rope_parameters", None) or {}
    return rope.get("original_max_position_embeddings") if rope.get("rope_type") == "longrope" else None


def _default_batch_bytes(hf: Any) -> float:
    gpus = {parameter.device for parameter in hf.parameters() if parameter.is_cuda}
    return min((torch.cuda.mem_get_info(gpu)[0] / 2 for gpu in gpus), default=1e9)
