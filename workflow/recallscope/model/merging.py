"""A saved peft adapter, merged into a model's weights so that every method sees it."""

import warnings
from pathlib import Path
from typing import Any

import torch

from recallscope.errors import RecallscopeError

_NAME = "default"


@torch.no_grad()
def merge_adapter(hf: Any, folder: Path) -> Any:
    """The model with the adapter in its weights. It is refused if merging changes the logits."""
    try:
        with warnings.catch_warnings(action="ignore"):  # what peft warns of is checked here
            return _merged(hf, folder)
    except torch.OutOfMemoryError:
        raise
    except (KeyError, NotImplementedError, RuntimeError, TypeError, ValueError) as error:
        reason = " ".join(" ".join(str(error).splitlines()[:2]).split())
        raise RecallscopeError(
            f"The adapter in {folder} cannot be merged into its base model: {reason}"
        ) from None


def _merged(hf: Any, folder: Path) -> Any:
    from peft import PeftConfig, PeftModel, load_peft_weights, set_peft_model_state_dict  # slow to import

    config = PeftConfig.from_pretrained(str(folder))
    if config.is_prompt_learning or config.is_adaption_prompt:
        raise ValueError(f"{config.peft_type} adds to the prompt, not to the weights.")
    weights = load_peft_weights(str(folder), "cpu")
    _fit_vocabulary(hf, weights)
    adapted = PeftModel(hf, config, _NAME).eval()
    loaded = set_peft_model_state_dict(adapted, weights, _NAME)
    if lacking := [name for name in loaded.missing_keys if _NAME in name.split(".")]:
        raise ValueError(f"its weights lack {lacking[0]}.")
    if loaded.unexpected_keys:
        raise ValueError(f"the model has no place for {loaded.unexpected_keys[0]}.")
    tokens = torch.arange(3, 11, device=hf.device)[None]
    expected = hf(tokens, use_cache=False).logits.float()
    _untie_if_adapted(hf)
    merged = adapted.merge_and_unload(safe_merge=True)
    error = (merged(tokens, use_cache=False).logits.float() - expected).norm() / expected.norm()
    if not error <= (1e-3 if merged.dtype == torch.float32 else 1e-1):
        raise ValueError(f"merging changes its logits by {error:.1%}.")
    return merged


def _fit_vocabulary(hf: Any, weights: dict[str, torch.Tensor]) -> None:
    """An adapter that was trained with added tokens brings whole embeddings."""
    embedding = hf.get_input_embeddings()
    name = next(name for name, module in hf.named_modules() if module is embedding)
    endings = f"{name}.weight", f"{name}.base_layer.weight"
    for key, saved in weights.items():
        if key.endswith(endings) and len(saved) != len(embedding.weight):
            hf.resize_token_embeddings(len(saved), mean_resizing=False)


def _untie_if_adapted(hf: Any) -> None:
    """Merging into one of two tied matrices would change the other too."""
    ends = [hf.get_input_embeddings(), hf.get_output_embeddings()]
    if any(any(end.children()) for end in ends):
        hf.config.tie_word_embeddings = False
        for module in ends[1].modules():
            if isinstance(module, torch.nn.Linear):
                module.weight = torch.nn.Parameter(module.weight.clone(), requires_grad=False)
