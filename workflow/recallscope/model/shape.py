"""How many layers, heads and neurons a model has, found without reading its weights."""

from pathlib import Path

import torch
from transformers import AutoConfig, AutoModelForCausalLM

from recallscope.config.families import Family
from recallscope.model.model import Model


def built_shape(folder: Path, family: Family | str | None) -> dict[str, int]:
    """Empty if it cannot be built. Loading it will name the fault."""
    try:
        with torch.device("meta"):
            hf = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(folder, trust_remote_code=False))
        model = Model(hf, None, folder.name, {}, False, 0, family)
    except (AttributeError, OSError, RuntimeError, TypeError, ValueError):
        return {}
    return {"layers": model.layers, "heads": model.heads, "neurons": model.neurons}
