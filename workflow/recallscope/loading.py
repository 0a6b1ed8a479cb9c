"""Loading a model from the hub, a folder or memory."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from pydantic import TypeAdapter
from pydantic_core import to_json
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerBase
from transformers.utils import logging

from recallscope.config.families import FamilyGiven
from recallscope.config.models import ModelSettings, Runtime
from recallscope.errors import RecallscopeError
from recallscope.methods.arguments import in_one_line
from recallscope.model.borrowing import BorrowedModel, is_model
from recallscope.model.devices import uses_gpu
from recallscope.model.model import Model
from recallscope.model.wrapping import wrap
from recallscope.services.hub import fetch_model, file_digest


def load_model(
    name_or_folder: str | Path | torch.nn.Module,
    dtype: str | torch.dtype | None = None,
    device: str | torch.device | None = None,
    *,
    tokenizer: Any = None,
    revision: str | None = None,
    chat: bool | None = None,
    delta: str | Path | None = None,
    batch_gb: float | None = None,
    family: str | Mapping[str, Any] | None = None,
) -> Model:
    """A model that is ready for every method.

    A name on the hub or a folder is loaded in float32 on the CPU, unless you say otherwise.
    `device="auto"` spreads it over all visible GPUs.

    A transformers or peft model in memory needs its `tokenizer`. It stays as it is and can still be trained.
    Its weights are shared, not copied, and each call measures it as it is at that moment.

    `family` is for an architecture that is not listed: a family that is built alike, or a description.
    """
    if isinstance(name_or_folder, Model):
        raise RecallscopeError("This model is already loaded. Pass it to the methods as it is.")
    if isinstance(dtype, PreTrainedTokenizerBase):
        raise RecallscopeError("Give the tokenizer by name: load_model(model, tokenizer=tokenizer).")
    kind = "float32" if dtype is None else str(dtype).removeprefix("torch.")
    with in_one_line():
        runtime = Runtime.model_validate(
            {"dtype": kind, "device": str(device or "cpu"), "batch_gb": batch_gb}
        )
        built = ModelSettings.model_validate({"source": "?", "family": family}).family
    if is_model(name_or_folder):
        uses_chat = _uses_chat(tokenizer, chat, "The model")
        model = BorrowedModel(name_or_folder, tokenizer, uses_chat, batch_gb, built)
        differs = {
            "dtype": dtype and getattr(torch, kind) != model.dtype,
            "device": device and str(device) not in ("auto", model.device.type, str(model.device)),
            "revision": revision,
            "delta": delta,
        }
        if option := next((name for name in differs if differs[name]), None):
            raise RecallscopeError(f"A model in memory is taken as it is, so leave `{option}` out.")
        return model
    if not isinstance(name_or_folder, str | os.PathLike):
        raise RecallscopeError(
            "load_model takes a name on the hub, a folder, or a transformers or peft model, "
            f"not {type(name_or_folder).__name__}."
        )
    if tokenizer is not None:
        raise RecallscopeError("`tokenizer` goes with a model in memory. A name or a folder brings its own.")
    folder, pinned = fetch_model(str(name_or_folder), revision)
    pin = {"model": str(name_or_folder), "folder": folder, "revision": pinned, "dtype": kind}
    return load_pinned({**pin, "chat": chat, "delta": delta, "family": to_json(built).decode()}, runtime)


def load_pinned(pin: Mapping[str, Any], runtime: Runtime) -> Model:
    """The model of a `MODEL_PIN` row. It needs no network."""
    name, folder = pin["model"], Path(pin["folder"])
    if not folder.is_dir():
        raise RecallscopeError(f"{name} is no longer in {folder}. Fetch it again with -R fetch_model.")
    device_map = runtime.device if uses_gpu(runtime.device) else None
    logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder)
        hf, notes = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=getattr(torch, pin["dtype"]),
            device_map=device_map,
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
    identity = {
        "revision": pin["revision"],
        "dtype": pin["dtype"],
        "chat": _uses_chat(tokenizer, pin["chat"], name),
        "delta": file_digest(Path(delta)) if delta else None,
    }
    given = pin.get("family")
    family = TypeAdapter(FamilyGiven | None).validate_json(given) if isinstance(given, str) else None
    return wrap(
        hf, tokenizer, name, identity | ({"family": family} if family else {}), runtime.batch_gb, family
    )


def _uses_chat(tokenizer: Any, chat: Any, name: str) -> bool:
    has_template = bool(getattr(tokenizer, "chat_template", None))
    if chat not in (True, False):
        return has_template
    if chat and not has_template:
        raise RecallscopeError(f"{name} has no chat template; leave its setting `chat` out.")
    return bool(chat)
