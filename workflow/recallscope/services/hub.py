"""Finding a model's files, on the Hugging Face hub or in a folder, and a data set's on the hub.

The hub's client is imported where it is used: every job parses the rules, and those only list files.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path

from recallscope.errors import RecallscopeError
from recallscope.services.model_folders import (
    ADAPTER_CONFIG,
    BESIDE_WEIGHTS,
    CONFIG,
    TEMPLATE_FILES,
    WEIGHTS,
    folder_revision,
    has_weights,
    own_folder,
    shards,
)

_FILES = ["*.json", "*.txt", "*.jinja", "*.model", "model*.safetensors", "adapter_model.safetensors"]
# The hub keeps a Parquet copy of data sets that were uploaded in another form.
_CONVERTED = "refs/convert/parquet"


def fetch_model(source: str, revision: str | None = None) -> tuple[Path, str]:
    """The folder of a model or an adapter, downloaded if need be, and the revision that identifies it."""
    if folder := own_folder(source):
        return folder.resolve(), folder_revision(folder)
    with _model_errors(source, revision):
        folder = _download_listed(source, revision)
        if not folder or not _is_complete(folder):
            folder = _download_by_name(source, revision)
    return folder, folder.name


def needs_download(source: str, revision: str | None = None) -> bool:
    """Whether `fetch_model` has weights to fetch. It fails as that would, but downloads nothing."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import RemoteEntryNotFoundError

    with _model_errors(source, revision):
        if own_folder(source) or _is_cached(source, revision):
            return False
        try:
            get_hf_file_metadata(hf_hub_url(source, CONFIG, revision=revision))
        except RemoteEntryNotFoundError:
            get_hf_file_metadata(hf_hub_url(source, ADAPTER_CONFIG, revision=revision))
    return True


def fetch_outline(source: str, revision: str | None) -> Path:
    """The folder in the hub's cache with a model's configuration and chat template, but no weights."""
    with _model_errors(source, revision):
        folder = cached_folder(source, revision)
        if not (folder and _is_complete(folder)):
            folder = _download_configuration(source, revision)
            for name in TEMPLATE_FILES:
                _fetched(source, folder, name)
    return folder


def cached_folder(source: str, revision: str | None) -> Path | None:
    """The folder in the hub's cache that has a model's or an adapter's configuration, weights or not."""
    from huggingface_hub import try_to_load_from_cache

    with _model_errors(source, revision):
        paths = (try_to_load_from_cache(source, name, revision=revision) for name in WEIGHTS)
        return next((Path(path).parent for path in paths if isinstance(path, str)), None)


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


def _model_errors(source: str, revision: str | None) -> AbstractContextManager[None]:
    unknown = f"Unknown model '{source}': it is no folder, and the hub lacks it or cannot be reached."
    return hub_errors(source, unknown, revision)


def _is_cached(source: str, revision: str | None) -> bool:
    folder = cached_folder(source, revision)
    return bool(folder and _is_complete(folder))


def _is_complete(folder: Path) -> bool:
    return has_weights(folder, ADAPTER_CONFIG if (folder / ADAPTER_CONFIG).exists() else CONFIG)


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


def _download_configuration(source: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        return Path(hf_hub_download(source, CONFIG, revision=revision)).parent
    except RemoteEntryNotFoundError:
        return Path(hf_hub_download(source, ADAPTER_CONFIG, revision=revision)).parent


def _fetched(source: str, folder: Path, name: str) -> bool:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        return bool(hf_hub_download(source, name, revision=folder.name))
    except RemoteEntryNotFoundError:  # any other failure must stop us: it may hide the chat template
        return False


def _download_by_name(source: str, revision: str | None) -> Path:
    folder = _download_configuration(source, revision)
    fetched = partial(_fetched, source, folder)
    for name in BESIDE_WEIGHTS:
        fetched(name)
    for config in [config for config in WEIGHTS if fetched(config)]:  # weights last: with them it is whole
        for weights in WEIGHTS[config]:
            fetched(f"{weights}.index.json")
            if all(map(fetched, shards(folder, weights))):
                break
    if not _is_complete(folder):
        raise RecallscopeError(f"The hub has no weights for '{source}'.")
    return folder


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
