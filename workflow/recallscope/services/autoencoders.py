"""Finding a published autoencoder's files: in a folder, in a hub repository, or in SAELens's catalogue."""

import glob
from pathlib import Path
from typing import Any

from recallscope.config.features import Published
from recallscope.errors import RecallscopeError, suggest
from recallscope.keys import digest
from recallscope.services.digests import file_digest
from recallscope.services.hub import hub_errors
from recallscope.tables.files import atomic_folder

GEMMA_SCOPE_FILE, SAELENS_FILE, SPARSIFY_FILE = "params.npz", "sae_weights.safetensors", "sae.safetensors"
_WEIGHTS = (GEMMA_SCOPE_FILE, SAELENS_FILE, SPARSIFY_FILE)
_FILES = (*_WEIGHTS, "cfg.json")
# These are read as they were published. SAELens's converter takes every sparsify autoencoder for one of
# the residual stream, and drops the bias that it subtracts.
_READ_DIRECTLY = ("gemma_2", "sparsify")
_ADVICE = "Check its `path`, or name layers that have one in features.layers."


def pin_published(published: Published, layer: int, cache: Path) -> dict[str, Any]:
    """The columns of `AUTOENCODERS` that say where one layer's autoencoder is. Downloads it if need be."""
    path, neuronpedia = _numbered(published.path, layer), None
    if Path(published.source).expanduser().exists():
        folder = Path(published.source).expanduser() / path
    elif "/" in published.source:
        folder = _download(published.source, path)
    else:
        folder, neuronpedia = _from_catalogue(published.source, path, cache)
    folder = folder.parent if folder.name in _WEIGHTS else folder
    if not any((folder / name).is_file() for name in _WEIGHTS):
        raise RecallscopeError(
            f"'{published.source}' has no autoencoder for layer {layer}: {folder} holds none of "
            f"{', '.join(_WEIGHTS)}. {_ADVICE}"
        )
    return pin_folder(folder) | {
        "origin": published.source,
        "site": published.site,
        "neuronpedia": _numbered(published.neuronpedia, layer) if published.neuronpedia else neuronpedia,
    }


def pin_folder(folder: Path) -> dict[str, Any]:
    files = {name: file_digest(folder / name) for name in _FILES if (folder / name).is_file()}
    return {"folder": str(folder.absolute()), "revision": digest(files)}


def files_on_disk(published: Published) -> list[str]:
    """The files of autoencoders on this machine, so that replacing one reruns the workflow."""
    source = Path(published.source).expanduser()
    pattern = glob.escape(str(source / published.path)).replace("{layer}", "*").replace("{next_layer}", "*")
    places = map(Path, glob.glob(pattern))  # noqa: PTH207
    files = (file for place in places for file in [place, *(place / name for name in _FILES)])
    return sorted(str(file) for file in files if file.is_file())


def _numbered(template: str, layer: int) -> str:
    return template.replace("{layer}", str(layer)).replace("{next_layer}", str(layer + 1))


def _download(repository: str, path: str) -> Path:
    from huggingface_hub import snapshot_download  # late: parsing the rules imports this module

    inside = Path(path).parent if Path(path).name in _WEIGHTS else Path(path)
    patterns = [glob.escape((inside / name).as_posix()) for name in _FILES]
    absent = (
        f"No autoencoders at '{repository}': it is not a folder, and the hub lacks it or cannot be reached."
    )
    with hub_errors(repository, absent):
        return Path(snapshot_download(repository, allow_patterns=patterns)) / inside


def _from_catalogue(release: str, name: str, cache: Path) -> tuple[Path, str | None]:
    from sae_lens import SAE
    from sae_lens.loading.pretrained_saes_directory import get_pretrained_saes_directory

    catalogue = get_pretrained_saes_directory()
    if release not in catalogue:
        raise RecallscopeError(
            f"'{release}' is neither a folder nor a SAELens release. {suggest(release, catalogue)}"
        )
    entry = catalogue[release]
    if name not in entry.saes_map:
        raise RecallscopeError(f"'{release}' has no '{name}'. {suggest(name, entry.saes_map)} {_ADVICE}")
    if entry.conversion_func in _READ_DIRECTLY:
        return _download(entry.repo_id, entry.saes_map[name]), entry.neuronpedia_id[name]
    folder = cache / digest(release, name)
    if not folder.exists():
        with hub_errors(entry.repo_id, f"The hub lacks '{name}' of '{release}', or cannot be reached."):
            converted = SAE.from_pretrained(release, name)
        with atomic_folder(folder) as scratch:
            converted.save_model(scratch)
    return folder, entry.neuronpedia_id[name]
