"""What a model's or an adapter's folder holds: the files that matter, their digest, and any damage."""

import json
import os
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from recallscope.config.models import is_folder
from recallscope.errors import RecallscopeError
from recallscope.keys import digest
from recallscope.services.digests import file_digest

CONFIG, ADAPTER_CONFIG = "config.json", "adapter_config.json"
WEIGHTS = {
    CONFIG: ("model.safetensors", "pytorch_model.bin"),
    ADAPTER_CONFIG: ("adapter_model.safetensors", "adapter_model.bin"),
}
"""For each kind of configuration, its weights' file in the order in which transformers and peft look."""
VOCABULARIES = ("tokenizer.json", "tokenizer.model", "vocab.json", "vocab.txt", "spiece.model", "tekken.json")
TEMPLATE_FILES = ("chat_template.jinja", "tokenizer_config.json")
BESIDE_WEIGHTS = (
    *VOCABULARIES,
    *("generation_config.json", "tokenizer_config.json", "merges.txt", "special_tokens_map.json"),
    *("added_tokens.json", "chat_template.jinja", "chat_template.json"),
)


def own_folder(source: str) -> Path | None:
    """None if `source` is no folder, and so a name on the hub."""
    if not is_folder(source):
        return None
    folder = Path(source).expanduser()
    if not any(os.path.lexists(folder / name) for name in WEIGHTS):
        raise RecallscopeError(
            f"The folder '{source}' holds no model: it has no {CONFIG} or {ADAPTER_CONFIG}."
        )
    return folder


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise _damaged(path, f"is cut short or is not JSON in UTF-8 ({error})") from None
    if not isinstance(content, dict):
        raise _damaged(path, "does not hold a JSON object")
    return content


def shards(folder: Path, weights: str) -> list[str]:
    index = folder / f"{weights}.index.json"
    if (folder / weights).is_file() or not index.is_file():
        return [weights]
    return sorted(set(read_json(index).get("weight_map", {}).values())) or [weights]


def has_weights(folder: Path, config: str = CONFIG) -> bool:
    return any(all((folder / name).is_file() for name in shards(folder, each)) for each in WEIGHTS[config])


def holds_model(folder: Path) -> bool:
    """Otherwise it holds an adapter alone, with or without a copy of its base's configuration."""
    return not (folder / ADAPTER_CONFIG).exists() or bool(_weight_files(folder, CONFIG))


def has_tokenizer(folder: Path) -> bool:
    return any(os.path.lexists(folder / name) for name in VOCABULARIES)


def chat_template(folder: Path) -> str | None:
    """Empty if the tokenizer has none, and None if the folder does not say."""
    own, config = (folder / name for name in TEMPLATE_FILES)
    if own.is_file():
        return own.read_text("utf-8", "replace")
    return str(read_json(config).get("chat_template") or "") if config.is_file() else None


def model_files(folder: Path) -> list[Path]:
    """The files of a folder that make up the model or the adapter in it."""
    return [path for path in _expected_files(folder) if path.is_file()]


def folder_revision(folder: Path) -> str:
    return _revision_of(model_files(folder))


def former_revision(folder: Path) -> str:
    """As release 0.1.0 had it, with stray files. Its deltas name their base by it."""
    patterns = ["*.json", "*.txt", "*.jinja", "*.model", "model*.safetensors", "pytorch_model*.bin"]
    return _revision_of(path for pattern in patterns for path in folder.glob(pattern))


def check_folder(folder: Path) -> None:
    """Names the first file that is missing or damaged. Only the weights' headers are read."""
    holds = {CONFIG: holds_model(folder), ADAPTER_CONFIG: (folder / ADAPTER_CONFIG).exists()}
    for config, held in holds.items():
        if held and not _weight_files(folder, config):
            raise RecallscopeError(f"{folder} has no weights: it lacks {' or '.join(WEIGHTS[config])}.")
    for path in _expected_files(folder):
        if not path.is_file():
            raise _damaged(path, "is a link to nothing" if path.is_symlink() else "is missing")
        with path.open("rb") as file:
            start = file.read(64)
        if start.startswith(b"version https://git-lfs"):
            raise RecallscopeError(f"{path} is only a Git LFS pointer. Run `git lfs pull` in its folder.")
        if path.suffix == ".json":
            read_json(path)
        elif not start or not _is_whole(path, start):
            raise _damaged(path, "is cut short or damaged")


def _is_whole(path: Path, start: bytes) -> bool:
    if path.suffix != ".safetensors":
        return not start.startswith(b"PK\3\4") or zipfile.is_zipfile(path)  # its directory comes last
    try:
        with safe_open(path, "numpy"):
            return True
    except SafetensorError:
        return False


def _expected_files(folder: Path) -> list[Path]:
    names = [name for name in (*WEIGHTS, *BESIDE_WEIGHTS) if os.path.lexists(folder / name)]
    if [name for name in VOCABULARIES if name in names] == ["vocab.json"]:
        names.append("merges.txt")
    weights = [name for config in WEIGHTS if config in names for name in _weight_files(folder, config)]
    return sorted(folder / name for name in {*names, *weights})


def _weight_files(folder: Path, config: str) -> list[str]:
    """In the format that is loaded, with their index. Some of them may be missing."""
    for weights in sorted(WEIGHTS[config], key=lambda each: not (folder / shards(folder, each)[0]).is_file()):
        if os.path.lexists(folder / weights):
            return [weights]
        if os.path.lexists(folder / f"{weights}.index.json"):
            return [f"{weights}.index.json", *shards(folder, weights)]
    return []


def _revision_of(files: Iterable[Path]) -> str:
    return digest({path.name: file_digest(path) for path in files})


def _damaged(path: Path, fault: str) -> RecallscopeError:
    return RecallscopeError(f"{path} {fault}. Copy or download it again.")
