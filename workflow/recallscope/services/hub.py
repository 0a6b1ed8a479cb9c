"""Finding a model's files, on the Hugging Face hub or in a folder."""

import hashlib
import json
from pathlib import Path
from typing import Any

from huggingface_hub import errors, snapshot_download

from recallscope.config.models import ModelSettings
from recallscope.errors import RecallscopeError
from recallscope.keys import digest

_FILES = ["*.json", "*.txt", "*.jinja", "*.model", "model*.safetensors"]


def fetch_model(source: str, revision: str | None = None) -> tuple[Path, str]:
    """The folder that holds a model, downloaded if need be, and the revision that identifies it."""
    folder = Path(source).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise RecallscopeError(f"The folder '{source}' holds no model: it has no config.json.")
        return folder.resolve(), _folder_revision(folder)
    try:
        folder = _download(source, revision, _FILES)
        if not any(folder.glob("model*.safetensors")):
            _download(source, folder.name, ["pytorch_model*.bin"])
    except errors.GatedRepoError:
        raise RecallscopeError(
            f"'{source}' is gated: accept its licence on the hub, and set HF_TOKEN."
        ) from None
    except errors.RevisionNotFoundError:
        raise RecallscopeError(f"The model '{source}' has no revision '{revision}'.") from None
    except (errors.HfHubHTTPError, errors.HFValidationError, errors.LocalEntryNotFoundError):
        raise RecallscopeError(
            f"Unknown model '{source}': it is no folder, and the hub lacks it or cannot be reached."
        ) from None
    return folder, folder.name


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
    width = config.get("n_embd") or config.get("hidden_size") or 0
    return {
        "model": label,
        "source": settings.source,
        "folder": str(folder),
        "revision": revision,
        "dtype": settings.dtype,
        "chat": settings.chat,
        "delta": settings.delta,
        "layers": config.get("num_hidden_layers") or config.get("n_layer"),
        "heads": config.get("num_attention_heads") or config.get("n_head"),
        "neurons": config.get("intermediate_size") or config.get("n_inner") or 4 * width,
    }


def _download(source: str, revision: str | None, patterns: list[str]) -> Path:
    return Path(snapshot_download(source, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"))


def _folder_revision(folder: Path) -> str:
    return digest({path.name: file_digest(path) for path in model_files(folder)})
