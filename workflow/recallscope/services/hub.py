"""Finding a model's files, on the Hugging Face hub or in a folder, and a data set's on the hub.

The hub's client is imported where it is used: every job parses the rules, and those only list files.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from recallscope.config.models import ModelSettings
from recallscope.errors import RecallscopeError
from recallscope.keys import digest

_FILES = ["*.json", "*.txt", "*.jinja", "*.model", "model*.safetensors"]
_UNKNOWN = "Unknown model '{}': it is no folder, and the hub lacks it or cannot be reached."
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
# The hub keeps a Parquet copy of data sets that were uploaded in another form.
_CONVERTED = "refs/convert/parquet"
_BESIDE_WEIGHTS = """generation_config.json tokenizer.json tokenizer_config.json tokenizer.model vocab.json
merges.txt special_tokens_map.json added_tokens.json chat_template.jinja"""


def fetch_model(source: str, revision: str | None = None) -> tuple[Path, str]:
    """The folder that holds a model, downloaded if need be, and the revision that identifies it."""
    if folder := _own_folder(source):
        return folder.resolve(), _folder_revision(folder)
    with hub_errors(source, _UNKNOWN.format(source), revision):
        folder = _download_listed(source, revision)
        if not folder or not _has_weights(folder):
            folder = _download_by_name(source, revision)
    return folder, folder.name


def needs_download(source: str, revision: str | None = None) -> bool:
    """Whether `fetch_model` has weights to fetch. It fails as that would, but downloads nothing."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    with hub_errors(source, _UNKNOWN.format(source), revision):
        if _own_folder(source) or _is_cached(source, revision):
            return False
        get_hf_file_metadata(hf_hub_url(source, "config.json", revision=revision))
    return True


def model_files(folder: Path) -> list[Path]:
    """The files of a folder that make up the model in it."""
    return sorted({path for pattern in [*_FILES, "pytorch_model*.bin"] for path in folder.glob(pattern)})


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def pin_model(label: str, settings: ModelSettings) -> dict[str, Any]:
    """The row of `MODEL_PIN`."""
    folder, revision = fetch_model(settings.source, settings.revision)
    config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
    config = config.get("text_config") or config
    width = config.get("n_embd") or config.get("hidden_size") or 0
    return {
        "model": label,
        "source": settings.source,
        "folder": str(folder),
        "revision": revision,
        "dtype": settings.dtype,
        "chat": settings.chat,
        "delta": settings.delta,
        "family": to_json(settings.family).decode() if settings.family else None,
        "layers": config.get("num_hidden_layers") or config.get("n_layer"),
        "heads": config.get("num_attention_heads") or config.get("n_head"),
        "neurons": config.get("intermediate_size") or config.get("n_inner") or 4 * width,
    }


def _own_folder(source: str) -> Path | None:
    folder = Path(source).expanduser()
    if not os.path.isdir(folder):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        return None
    if not (folder / "config.json").is_file():
        raise RecallscopeError(f"The folder '{source}' holds no model: it has no config.json.")
    return folder


@contextmanager
def hub_errors(name: str, if_absent: str, revision: str | None = None) -> Iterator[None]:
    """Says why the hub did not hand over a model, a data set or an autoencoder."""
    from httpx2 import HTTPError
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError:
        raise RecallscopeError(f"'{name}' is gated: accept its licence, and set HF_TOKEN.") from None
    except errors.RevisionNotFoundError:
        raise RecallscopeError(f"'{name}' has no revision '{revision}'.") from None
    except (HTTPError, errors.HFValidationError, errors.EntryNotFoundError, errors.OfflineModeIsEnabled):
        raise RecallscopeError(if_absent) from None


def _is_cached(source: str, revision: str | None) -> bool:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(source, "config.json", revision=revision)
    return isinstance(config, str) and _has_weights(Path(config).parent)


def _has_weights(folder: Path) -> bool:
    return any(all((folder / name).is_file() for name in _shards(folder, weights)) for weights in _WEIGHTS)


def _shards(folder: Path, weights: str) -> set[str]:
    index = folder / f"{weights}.index.json"
    return set(json.loads(index.read_bytes())["weight_map"].values()) if index.is_file() else {weights}


def _download_listed(source: str, revision: str | None) -> Path | None:
    """None if the hub answers but gives no list of the files, as some mirrors do."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars() if _is_cached(source, revision) else nullcontext():
            return Path(
                snapshot_download(source, revision=revision, allow_patterns=_FILES, ignore_patterns="*/*")
            )
    except LocalEntryNotFoundError as error:
        if isinstance(error.__cause__, HfHubHTTPError):
            return None
        raise


def _download_by_name(source: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    folder = Path(hf_hub_download(source, "config.json", revision=revision)).parent

    def fetched(name: str) -> bool:
        try:
            return bool(hf_hub_download(source, name, revision=folder.name))
        except RemoteEntryNotFoundError:  # any other failure must stop us: it may hide the chat template
            return False

    for name in _BESIDE_WEIGHTS.split():
        fetched(name)
    for weights in _WEIGHTS:  # last, so that a folder with its weights is whole
        fetched(f"{weights}.index.json")
        if all(map(fetched, _shards(folder, weights))):
            return folder
    raise RecallscopeError(f"The hub has no weights for '{source}'.")


def _folder_revision(folder: Path) -> str:
    return digest({path.name: file_digest(path) for path in model_files(folder)})


def fetch_dataset(name: str) -> Path:
    """The folder with the Parquet files of `OWNER/NAME` or `OWNER/NAME@REVISION`."""
    from huggingface_hub import errors, snapshot_download

    repository, _, pinned = name.partition("@")
    absent = f"The hub does not offer the data set '{name}', or cannot be reached."
    with hub_errors(name, absent), suppress(errors.RevisionNotFoundError):
        for revision in [pinned] if pinned else [None, _CONVERTED]:
            folder = snapshot_download(
                repository, repo_type="dataset", revision=revision, allow_patterns="*.parquet"
            )
            if any(Path(folder).rglob("*.parquet")):
                return Path(folder)
    raise RecallscopeError(f"The hub has no Parquet files for the data set '{name}'.")
