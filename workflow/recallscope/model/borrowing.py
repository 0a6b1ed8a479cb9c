"""A user's own model in memory, which we read and never change.

Our passes need another attention function, frozen weights and no dropout. So they run on a twin: other
modules over the same weights. Training changes those in place, and the twin sees it. Any other change, such
as a move to a GPU or another adapter, shows in `_fingerprint`, and the twin is made again.
"""

import warnings
from typing import Any
from uuid import uuid4

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from recallscope.config.families import Family
from recallscope.errors import RecallscopeError
from recallscope.model.adapters import check_adapters, expose_adapters
from recallscope.model.model import Model
from recallscope.model.sharing import twin_of
from recallscope.model.wrapping import wrap

_ADAPTER_STATE = ("_active_adapter", "_disable_adapters", "merged_adapters", "scaling")


class BorrowedModel(Model):
    def __init__(
        self,
        source: Any,
        tokenizer: Any,
        chat: bool,
        batch_gb: float | None,
        family: Family | str | None = None,
    ) -> None:
        self._source, self._batch_gb, self._family = source, batch_gb, family
        self._seen: list[Any] = []
        self.tokenizer, self.chat = tokenizer, chat
        self.name = _language_model(source).name_or_path or type(source).__name__
        self.refresh()

    @torch.inference_mode(False)
    def refresh(self) -> None:
        if (now := _fingerprint(self._source)) == self._seen:
            return
        hf = _language_model(self._source)
        _check(hf, self.tokenizer)
        if adapted := hasattr(self._source, "peft_config"):
            check_adapters(self._source)
        if hooked := [name or "the model" for name, each in self._source.named_modules() if _own_hooks(each)]:
            warnings.warn(f"recallscope does not run your hooks, such as that on {hooked[0]}.", stacklevel=5)
        twin = twin_of(hf).eval()
        twin.config.update({"return_dict": True, "output_hidden_states": False, "output_attentions": False})
        if adapted:
            expose_adapters(twin, self._family)
        # Weights in memory have no revision, so no saved work may be taken for theirs.
        identity = {"revision": uuid4().hex, "chat": self.chat}
        fresh = wrap(twin, self.tokenizer, self.name, identity, self._batch_gb, self._family)
        own = {"_source": self._source, "_batch_gb": self._batch_gb, "_family": self._family, "_seen": now}
        self.__dict__ = vars(fresh) | own

    def encode_with_spans(self, text: str) -> tuple[list[int], list[tuple[int, int]]]:
        self.refresh()  # whatever takes a prompt comes here first
        return super().encode_with_spans(text)


def is_model(candidate: object) -> bool:
    if not isinstance(candidate, torch.nn.Module):
        return False
    if isinstance(candidate, PreTrainedModel):
        return True
    from peft import PeftModel  # slow to import

    return isinstance(candidate, PeftModel)


def _language_model(source: Any) -> Any:
    return source if isinstance(source, PreTrainedModel) else source.get_base_model()


def _fingerprint(source: Any) -> list[Any]:
    """All that a twin copies and does not share. The twin keeps its tensors alive, so no address recurs."""
    return [
        (
            module,
            [repr(vars(module).get(name)) for name in _ADAPTER_STATE],
            _own_hooks(module),
            [
                (tensor.data_ptr(), tensor.dtype, tensor.shape)
                for tensor in [*module._parameters.values(), *module._buffers.values()]
                if tensor is not None
            ],
        )
        for module in source.modules()
    ]


def _own_hooks(module: torch.nn.Module) -> bool:
    hooks = [*module._forward_pre_hooks.values(), *module._forward_hooks.values()]
    return any(
        not str(getattr(hook, "__module__", "")).startswith(("transformers.", "peft.")) for hook in hooks
    )


def _check(hf: Any, tokenizer: Any) -> None:
    if hf.get_output_embeddings() is None:
        raise RecallscopeError(f"{type(hf).__name__} predicts no tokens. Load it with AutoModelForCausalLM.")
    if getattr(hf, "is_quantized", False):
        raise RecallscopeError("A quantized model is not supported. Load it in bfloat16 or float32.")
    if any(parameter.is_meta for parameter in hf.parameters()):
        raise RecallscopeError("Some of the model's weights are offloaded or were never loaded.")
    if hf.dtype not in (torch.float32, torch.bfloat16):
        raise RecallscopeError(
            f"{hf.dtype} is not supported. Convert the model with .float() or .bfloat16()."
        )
    if not isinstance(tokenizer, PreTrainedTokenizerBase) or not tokenizer.is_fast:
        raise RecallscopeError(
            "A model in memory needs its tokenizer, a fast one from AutoTokenizer: "
            "load_model(model, tokenizer=tokenizer)."
        )
    if tokenizer.vocab_size > hf.config.get_text_config().vocab_size:
        raise RecallscopeError(f"The tokenizer is another model's: it has {tokenizer.vocab_size} tokens.")
