"""Making a transformers model ready for our passes."""

from typing import Any

import torch

from recallscope.model.anatomy import TESTED_FAMILIES
from recallscope.model.attention import IMPLEMENTATION
from recallscope.model.linear import accelerate_linears
from recallscope.model.model import Model
from recallscope.model.self_check import check_architecture


def wrap(
    hf: Any, tokenizer: Any, name: str, identity: dict[str, Any], batch_gb: float | None = None
) -> Model:
    """Takes over a transformers model, and changes it. `borrowing` is for one that a user still needs."""
    hf.eval().requires_grad_(False)
    hf.config._attn_implementation = IMPLEMENTATION
    accelerate_linears(hf)
    budget = batch_gb * 1e9 if batch_gb else _default_batch_bytes(hf)
    model = Model(hf, tokenizer, name, identity, bool(identity.get("chat")), budget)
    if hf.config.model_type not in TESTED_FAMILIES:
        check_architecture(model)
    return model


def _default_batch_bytes(hf: Any) -> float:
    gpus = {parameter.device for parameter in hf.parameters() if parameter.is_cuda}
    return min((torch.cuda.mem_get_info(gpu)[0] / 2 for gpu in gpus), default=1e9)
