"""Loading a model from the hub or a folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from pydantic import ValidationError
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from recallscope.config.models import Runtime
from recallscope.errors import RecallscopeError
from recallscope.model.anatomy import TESTED_FAMILIES
from recallscope.model.attention import IMPLEMENTATION
from recallscope.model.linear import accelerate_linears
from recallscope.model.model import Model
from recallscope.model.self_check import check_architecture
from recallscope.services.hub import fetch_model, file_digest


def load_model(
    name_or_folder: str | Path,
    dtype: str = "float32",
    device: str = "cpu",
    *,
    revision: str | None = None,
    chat: bool | None = None,
    delta: str | Path | None = None,
    batch_gb: float | None = None,
) -> Model:
    """A model, frozen and ready for every method. `device="auto"` spreads it over all visible GPUs."""
    try:
        runtime = Runtime.model_validate({"dtype": dtype, "device": str(device), "batch_gb": batch_gb})
    except ValidationError as error:
        problem = error.errors()[0]
        raise RecallscopeError(f"{problem['loc'][0]}: {problem['msg']}, not {problem['input']!r}") from None
    folder, pinned = fetch_model(str(name_or_folder), revision)
    pin = {"model": str(name_or_folder), "folder": folder, "revision": pinned, "dtype": dtype}
    return load_pinned({**pin, "chat": chat, "delta": delta}, runtime)


def load_pinned(pin: Mapping[str, Any], runtime: Runtime) -> Model:
    """The model of a `MODEL_PIN` row. It needs no network."""
    name, folder = pin["model"], Path(pin["folder"])
    if not folder.is_dir():
        raise RecallscopeError(f"{name} is no longer in {folder}. Fetch it again with -R fetch_model.")
    logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder)
        hf, notes = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=getattr(torch, pin["dtype"]),
            device_map=_device_map(runtime.device),
            attn_implementation="eager",
            output_loading_info=True,
        )
    except (OSError, ValueError) as error:
        raise RecallscopeError(f"{name} cannot be loaded as a language model: {error}") from None
    if notes["missing_keys"]:
        raise RecallscopeError(f"The files of {name} lack weights, such as {min(notes['missing_keys'])}.")
    if {"cpu", "disk"} & set(getattr(hf, "hf_device_map", {}).values()) and hf.device.type != "cpu":
        raise RecallscopeError(f"{name} does not fit the visible GPUs. Give it more, or use bfloat16.")
    delta = pin["delta"] if isinstance(pin["delta"], str | Path) else None
    if delta:
        from recallscope.model.delta import apply_delta

        apply_delta(hf, Path(delta), pin["revision"])
    has_template = bool(tokenizer.chat_template)
    chat = has_template if pin["chat"] not in (True, False) else bool(pin["chat"])
    if chat and not has_template:
        raise RecallscopeError(f"{name} has no chat template; leave its setting `chat` out.")
    identity = {
        "revision": pin["revision"],
        "dtype": pin["dtype"],
        "chat": chat,
        "delta": file_digest(Path(delta)) if delta else None,
    }
    return wrap(hf, tokenizer, name, identity, runtime.batch_gb)


def wrap(
    hf: Any, tokenizer: Any, name: str, identity: dict[str, Any], batch_gb: float | None = None
) -> Model:
    """Takes over a transformers model that is already in memory."""
    hf.eval().requires_grad_(False)
    hf.config._attn_implementation = IMPLEMENTATION
    accelerate_linears(hf)
    budget = batch_gb * 1e9 if batch_gb else _default_batch_bytes(hf)
    model = Model(hf, tokenizer, name, identity, bool(identity.get("chat")), budget)
    if hf.config.model_type not in TESTED_FAMILIES:
        check_architecture(model)
    return model


def _device_map(device: str) -> str | None:
    if device == "cpu" or (device == "auto" and not torch.cuda.is_available()):
        return None
    if not torch.cuda.is_available():
        raise RecallscopeError(f"The device '{device}' was asked for, but torch sees no GPU.")
    return device


def _default_batch_bytes(hf: Any) -> float:
    gpus = {parameter.device for parameter in hf.parameters() if parameter.is_cuda}
    return min((torch.cuda.mem_get_info(gpu)[0] / 2 for gpu in gpus), default=1e9)
