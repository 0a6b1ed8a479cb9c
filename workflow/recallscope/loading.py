"""Loading a model from the hub, a folder or memory."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from pickle import UnpicklingError
from tempfile import TemporaryDirectory
from typing import Any

import torch
from pydantic import TypeAdapter
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerBase
from transformers.utils import logging

from recallscope.config.families import FamilyGiven
from recallscope.config.models import ModelSettings, Runtime
from recallscope.errors import RecallscopeError
from recallscope.methods.arguments import in_one_line
from recallscope.model.borrowing import BorrowedModel, is_model
from recallscope.model.delta import apply_delta
from recallscope.model.devices import uses_gpu
from recallscope.model.merging import merge_adapter
from recallscope.model.model import Model
from recallscope.model.prompts import is_base_with_template
from recallscope.model.wrapping import wrap
from recallscope.services.digests import file_digest
from recallscope.services.model_folders import (
    ADAPTER_CONFIG,
    CONFIG,
    VOCABULARIES,
    check_folder,
    former_revision,
    has_tokenizer,
    model_files,
)
from recallscope.services.model_sources import pin_model

_PADDING = 2048
"""Embeddings may have this many rows that no token uses, or a fifth of all."""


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
    adapter: str | Path | None = None,
    family: str | Mapping[str, Any] | None = None,
) -> Model:
    """A model that is ready for every method.

    A name on the hub or a folder is loaded in float32 on the CPU, unless you say otherwise.
    `device="auto"` spreads it over all visible GPUs. A peft adapter is merged into the weights, whether it
    lies beside them, is named in the model's place, or is given as `adapter`.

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
        uses_chat = _uses_chat(name_or_folder, tokenizer, chat, getattr(name_or_folder, "name_or_path", ""))
        model = BorrowedModel(name_or_folder, tokenizer, uses_chat, batch_gb, built)
        differs = {
            "dtype": dtype and getattr(torch, kind) != model.dtype,
            "device": device and str(device) not in ("auto", model.device.type, str(model.device)),
            "revision": revision,
            "delta": delta,
            "adapter": adapter,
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
    given = {"revision": revision, "dtype": kind, "adapter": adapter and str(adapter), "family": built}
    with in_one_line():
        settings = ModelSettings.model_validate({"source": str(name_or_folder), **given})
    return load_pinned(pin_model(settings.source, settings) | {"chat": chat, "delta": delta}, runtime)


def load_pinned(pin: Mapping[str, Any], runtime: Runtime) -> Model:
    """The model of a `MODEL_PIN` row. It needs no network."""
    name, folder = pin["model"], Path(pin["folder"])
    adapters, family = _parsed(pin, "adapters", list[Path]) or [], _parsed(pin, "family", FamilyGiven)
    if gone := next((each for each in (folder, *adapters) if not each.is_dir()), None):
        raise RecallscopeError(f"{name} is no longer in {gone}. Fetch it again with -R fetch_model.")
    logging.disable_progress_bar()
    hf = _weights(name, folder, pin["dtype"], runtime.device)
    for adapter in adapters:
        hf = merge_adapter(hf, adapter)
    tokenizer = _tokenizer(next(filter(has_tokenizer, reversed(adapters)), folder), hf)
    delta = pin["delta"] if isinstance(pin["delta"], str | Path) else None
    if delta:
        apply_delta(hf, Path(delta), pin["revision"], None if adapters else partial(former_revision, folder))
    identity = {
        "revision": pin["revision"],
        "dtype": pin["dtype"],
        "chat": _uses_chat(hf, tokenizer, pin["chat"], pin.get("source", name)),
        "delta": file_digest(Path(delta)) if delta else None,
    }
    if family:
        identity["family"] = family
    return wrap(hf, tokenizer, name, identity, runtime.batch_gb, family)


def _parsed(pin: Mapping[str, Any], column: str, kind: Any) -> Any:
    """A column of JSON, which the pins of release 0.1.0 lack."""
    return TypeAdapter(kind).validate_json(pin[column]) if isinstance(pin.get(column), str) else None


def _weights(name: str, folder: Path, dtype: str, device: str) -> Any:
    options = {
        "dtype": getattr(torch, dtype),
        "device_map": device if uses_gpu(device) else None,
        "attn_implementation": "eager",
        # On a GPU, transformers would download other code for the norms, activations and rotations.
        "use_kernels": False,
    }
    try:
        with _without_adapter(folder) as alone:
            hf, notes = AutoModelForCausalLM.from_pretrained(
                alone, **options, output_loading_info=True, ignore_mismatched_sizes=True
            )
    except (OSError, ValueError, EOFError, UnpicklingError) as error:
        check_folder(folder)
        reason = str(error).partition("\n")[0]
        raise RecallscopeError(
            f"{name} cannot be loaded as a language model from {folder}: {reason}"
        ) from None
    if notes["mismatched_keys"]:
        key, saved, expected = min(notes["mismatched_keys"])
        raise RecallscopeError(
            f"{folder / CONFIG} does not fit the weights: {key} is {list(saved)}, and not {list(expected)}."
        )
    if notes["missing_keys"]:
        raise RecallscopeError(f"The files of {name} lack weights, such as {min(notes['missing_keys'])}.")
    if {"cpu", "disk"} & set(getattr(hf, "hf_device_map", {}).values()) and hf.device.type != "cpu":
        raise RecallscopeError(f"{name} does not fit the visible GPUs. Give it more, or use bfloat16.")
    return hf


@contextmanager
def _without_adapter(folder: Path) -> Iterator[Path]:
    """transformers would attach an adapter that lies beside the weights, unmerged and unchecked."""
    if not (folder / ADAPTER_CONFIG).exists():
        yield folder
        return
    with TemporaryDirectory() as links:
        for path in model_files(folder):
            if path.name != ADAPTER_CONFIG:
                Path(links, path.name).symlink_to(path.absolute())
        yield Path(links)


def _tokenizer(folder: Path, hf: Any) -> Any:
    file = next((folder / name for name in VOCABULARIES if (folder / name).exists()), folder)
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder)
    except Exception as error:  # the tokenizers library raises plain exceptions
        reason = str(error).partition("\n")[0]
        raise RecallscopeError(f"{file} cannot be loaded: {reason}") from None
    rows = len(hf.get_input_embeddings().weight)
    # Gemma 3's tokenizer has an image token beyond its embeddings, which no text uses.
    marks = f"{tokenizer.chat_template} {tokenizer.bos_token} {tokenizer.eos_token}"
    used = [number for token, number in tokenizer.get_added_vocab().items() if token in marks]
    if max([tokenizer.vocab_size - 1, *used]) >= rows or rows - len(tokenizer) > max(rows / 5, _PADDING):
        raise RecallscopeError(
            f"{file} is another model's: it has {len(tokenizer)} tokens, and the weights have {rows}."
        )
    return tokenizer


def _uses_chat(hf: Any, tokenizer: Any, chat: Any, name: str) -> bool:
    has_template = bool(getattr(tokenizer, "chat_template", None))
    if chat not in (True, False):
        ends = getattr(getattr(hf, "generation_config", None), "eos_token_id", None)
        return has_template and not is_base_with_template(tokenizer, ends, Path(name).name)
    if chat and not has_template:
        raise RecallscopeError(f"{name or 'The model'} has no chat template; leave its setting `chat` out.")
    return bool(chat)
