"""From a model's settings to the folders of its weights and adapters, and to the pin that names them."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pydantic_core import to_json

from recallscope.config.families import OTHER, family_of
from recallscope.config.models import ModelSettings
from recallscope.errors import RecallscopeError
from recallscope.keys import digest
from recallscope.services import hub
from recallscope.services import model_folders as folders
from recallscope.services.model_folders import ADAPTER_CONFIG, CONFIG, read_json
from recallscope.tables.parquet import read_provenance
from recallscope.tables.store import Store

_MOST_ADAPTERS = 8


class SourceFolder(NamedTuple):
    source: str
    revision: str | None
    folder: Path | None


def pin_model(label: str, settings: ModelSettings) -> dict[str, Any]:
    """The row of `MODEL_PIN`. It downloads what is not on disk, and refuses damaged files."""
    revisions: dict[Path, str] = {}

    def fetch(source: str, revision: str | None) -> Path:
        folder, pinned = hub.fetch_model(source, revision)
        folders.check_folder(folder)
        revisions[folder] = pinned
        return folder

    stack = [each.folder for each in _stack(settings, fetch) if each.folder]
    if not any(map(folders.has_tokenizer, stack)):
        raise RecallscopeError(
            f"{stack[0]} has no tokenizer: it lacks tokenizer.json. Save the model's tokenizer there too."
        )
    pinned = [revisions[folder] for folder in stack]
    return {
        "model": label,
        "source": settings.source,
        "folder": str(stack[0]),
        "revision": pinned[0] if len(pinned) == 1 else digest(*pinned),
        "dtype": settings.dtype,
        "chat": settings.chat,
        "delta": settings.delta,
        "adapters": json.dumps([str(each) for each in stack if (each / ADAPTER_CONFIG).exists()]),
        "family": to_json(settings.family).decode() if settings.family else None,
        **_shape(stack[0], settings),
    }


def _shape(folder: Path, settings: ModelSettings) -> dict[str, Any]:
    """A configuration may leave out its class's defaults, as Gemma 3's does, or have other names for them."""
    whole = read_json(folder / CONFIG)
    config = whole.get("text_config") or whole
    stated = {
        "layers": config.get("num_hidden_layers") or config.get("n_layer"),
        "heads": config.get("num_attention_heads") or config.get("n_head"),
        "neurons": config.get("intermediate_size") or config.get("n_inner") or 4 * config.get("n_embd", 0),
    }
    described = family_of(str(whole.get("model_type")), settings.family)
    if described and (settings.family or not all(stated.values())):
        from recallscope.model.shape import built_shape  # slow to import

        stated |= built_shape(folder, settings.family)
    return {name: count or None for name, count in stated.items()}


def local_revision(settings: ModelSettings) -> str | None:
    """The content of those of a model's folders that are the user's own, for a rule's `params`.

    It needs neither torch nor the network, and reads large files only if they have changed.
    """
    with suppress(RecallscopeError):  # `pin_model` will name the fault
        found = [folders.folder_revision(folder) for folder in _own_folders(settings)]
        return digest(*found) if found else None
    return None


def local_folders(settings: ModelSettings) -> list[str]:
    """Where those folders are."""
    with suppress(RecallscopeError):
        return [str(folder.resolve()) for folder in _own_folders(settings)]
    return []


def _own_folders(settings: ModelSettings) -> list[Path]:
    stack = _stack(settings, lambda source, _: folders.own_folder(source))
    return [each.folder for each in stack if each.folder]


def check_still_there(settings: ModelSettings, pin: Path) -> None:
    """A model whose folder is away would count as changed, and all its results would be set aside."""
    try:
        pinned = read_provenance(pin)["settings"]["fetch_model"]
    except (RecallscopeError, KeyError):
        return
    gone = [folder for folder in pinned.get("folders", []) if not Path(folder).is_dir()]
    same = all(pinned["model"].get(key) == getattr(settings, key) for key in ("source", "adapter"))
    if gone and same and len(local_folders(settings)) < len(pinned["folders"]):
        raise RecallscopeError(
            f"The results of {pin.stem} were made from {gone[0]}, which is not here. Put it back, or give "
            "its new place in the settings. recallscope.read_results reads the tables without it."
        )


class Outline(NamedTuple):
    """What a model allows, as far as that is known before it is loaded."""

    undescribed: str | None = None
    """Its `model_type`, if only its residual stream can be read."""
    template: str | None = None
    """Its chat template; empty if it has none."""


def outline_of(settings: ModelSettings, seen: Store, download: bool) -> Outline:
    """`seen` remembers where the hub's small files are. Only with `download` is the hub's client needed."""

    def find(source: str, revision: str | None) -> Path | None:
        key = source, revision
        if own := folders.own_folder(source):
            return own
        if download and not (key in seen and Path(seen[key]).is_dir()):
            seen.save([(key, str(hub.fetch_outline(source, revision)))])
        return Path(seen[key]) if key in seen else None

    with suppress(RecallscopeError):  # `pin_model` will name the fault
        stack = _stack(settings, find)
        known = [each.folder for each in stack if each.folder]
        if len(known) == len(stack):
            model_type = str(read_json(known[0] / CONFIG).get("model_type"))
            templates = [text for text in map(folders.chat_template, known) if text is not None]
            described = family_of(model_type, settings.family)
            return Outline(None if described else model_type, templates[-1] if templates else None)
    return Outline("other" if settings.family == OTHER else None)


def lacks_files(settings: ModelSettings) -> bool:
    """Whether `pin_model` has weights to fetch. It fails as that would, but downloads no weights."""
    stack = _stack(settings, lambda *name: folders.own_folder(name[0]) or hub.cached_folder(*name))
    for each in stack:
        if each.folder and folders.own_folder(each.source):
            folders.check_folder(each.folder)
    needed = [hub.needs_download(each.source, each.revision) for each in stack]  # any of them may fail
    return any(needed)


def _stack(settings: ModelSettings, find: Callable[[str, str | None], Path | None]) -> list[SourceFolder]:
    """The base model, then each adapter in the order of merging. It ends early where `find` finds nothing."""
    stack = [SourceFolder(settings.source, settings.revision, find(settings.source, settings.revision))]
    while (folder := stack[0].folder) and not folders.holds_model(folder):
        config = read_json(folder / ADAPTER_CONFIG)
        base, revision = config.get("base_model_name_or_path"), config.get("revision")
        advice = "Give the base model as `source`, and this folder as `adapter`."
        if not base or len(stack) > _MOST_ADAPTERS:
            raise RecallscopeError(f"{folder / ADAPTER_CONFIG} names no base model. {advice}")
        try:
            stack.insert(0, SourceFolder(base, revision, find(base, revision)))
        except RecallscopeError as error:
            raise RecallscopeError(f"{folder / ADAPTER_CONFIG} names its base. {error} {advice}") from None
    if settings.adapter:
        stack.append(SourceFolder(settings.adapter, None, folder := find(settings.adapter, None)))
        if folder and not (folder / ADAPTER_CONFIG).exists():
            raise RecallscopeError(f"'{settings.adapter}' holds no adapter: it has no {ADAPTER_CONFIG}.")
        if folder and any(each.folder and each.folder.samefile(folder) for each in stack[:-1]):
            raise RecallscopeError(
                f"The adapter '{settings.adapter}' comes with `source`, and would be merged twice. "
                "Leave `adapter` out."
            )
    return stack
