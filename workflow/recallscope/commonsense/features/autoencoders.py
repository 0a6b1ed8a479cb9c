"""Gemma Scope, SAELens and sparsify autoencoders behind one interface, each at its own hook point."""

import re
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import torch
from safetensors import SafetensorError
from torch import Tensor

from recallscope.errors import RecallscopeError
from recallscope.model.hook_points import place_of_hook, place_of_module, site_width
from recallscope.model.model import Model
from recallscope.model.sites import Place, stored_name
from recallscope.services.autoencoders import GEMMA_SCOPE_FILE, SAELENS_FILE, SPARSIFY_FILE

Coding = Callable[[Tensor], tuple[Tensor, Tensor]]
_NUMBERS_AT_ONCE = 2**25
_GEMMA_SCOPE_SITES = {"res": "resid_post", "mlp": "mlp_out", "att": "heads"}
_TRANSCODER = "it is a transcoder or has a skip connection, so its latents do not decompose what it reads"


@dataclass(frozen=True)
class Autoencoder:
    layer: int
    site: str
    """By its stored name, as in settings and tables: saved work is keyed by it."""
    revision: str
    directions: Tensor
    """The decoder, [latents, width]."""
    coding: Coding
    k: int | None
    """The active latents of a TopK autoencoder."""

    @property
    def place(self) -> Place:
        return self.layer, self.site

    @property
    def latents(self) -> int:
        return len(self.directions)

    @property
    def rows_at_once(self) -> int:
        return max(1, _NUMBERS_AT_ONCE // self.latents)

    @torch.no_grad()
    def __call__(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The latents' activations, [tokens, latents], and the reconstruction. Both are float32."""
        return self.coding(inputs.to(self.directions))

    def reconstruct(self, inputs: Tensor) -> Tensor:
        return torch.cat([self(rows)[1] for rows in inputs.split(self.rows_at_once)])


@dataclass(frozen=True)
class _FolderContents:
    """What a folder holds. The layer and the site are None where it does not say."""

    directions: Tensor
    coding: Coding
    layer: int | None
    site: str | None
    k: int | None = None


def load_autoencoder(pin: Mapping[str, Any], model: Model) -> Autoencoder:
    """The autoencoder of an `AUTOENCODERS` row, checked against the model and the layer."""
    folder, layer = Path(pin["folder"]), int(pin["layer"])
    readers = {GEMMA_SCOPE_FILE: _gemma_scope, SAELENS_FILE: _saelens, SPARSIFY_FILE: _sparsify}
    reader = next((reader for name, reader in readers.items() if (folder / name).is_file()), None)
    if reader is None:
        raise RecallscopeError(f"The autoencoder in {folder} is gone. Delete autoencoders.parquet and rerun.")
    try:
        files = reader(folder, model)
        site = _checked_site(files, layer, pin["site"] if isinstance(pin["site"], str) else None, model)
    except torch.OutOfMemoryError:
        raise
    except KeyError as error:
        raise RecallscopeError(f"The autoencoder in {folder} cannot be used: it lacks {error}.") from None
    except (OSError, EOFError, ValueError, TypeError, RuntimeError, BadZipFile, SafetensorError) as error:
        raise RecallscopeError(f"The autoencoder in {folder} cannot be used: {error}") from None
    return Autoencoder(layer, site, pin["revision"], files.directions.detach(), files.coding, files.k)


def _checked_site(files: _FolderContents, layer: int, stated: str | None, model: Model) -> str:
    if files.layer not in (None, layer):
        raise ValueError(f"it reads layer {files.layer}, not {layer}. Check `path` in features.published.")
    site = stored_name(files.site) if files.site else stated
    if stated not in (None, site):
        raise ValueError(f"it reads the site '{site}', not '{stated}'. Leave `site` out.")
    if site is None:
        raise ValueError("nothing says what it reads. Give `site` in features.published.")
    if (width := files.directions.shape[1]) != site_width(model, site):
        raise ValueError(f"it reads {width} numbers, and {model.name} has {site_width(model, site)} there.")
    return site


def _gemma_scope(folder: Path, model: Model) -> _FolderContents:
    if re.search(r"gemma-scope-[\w-]*transcoders", str(folder)):
        raise ValueError(_TRANSCODER)
    if "embedding" in folder.parts[-3:]:
        raise ValueError("it reads the embeddings, not a layer.")
    with np.load(folder / GEMMA_SCOPE_FILE) as arrays:
        saved = {re.sub("^w_", "W_", name): torch.from_numpy(arrays[name]) for name in arrays}
    encoder, bias, threshold, decoder, offset = (
        saved[name].to(model.device, torch.float32)
        for name in ("W_enc", "b_enc", "threshold", "W_dec", "b_dec")
    )

    def coding(inputs: Tensor) -> tuple[Tensor, Tensor]:
        # JumpReLU. Unlike the others, Gemma Scope does not subtract the decoder's bias first.
        before = inputs @ encoder + bias
        active = before.relu() * (before > threshold)
        return active, active @ decoder + offset

    layers = re.findall(r"/layer_(\d+)/", f"{folder.as_posix()}/")
    kinds = re.findall(r"gemma-scope-\w+-(?:pt|it)-(res|mlp|att)\b", str(folder))
    site = _GEMMA_SCOPE_SITES[kinds[-1]] if kinds else None
    return _FolderContents(decoder, coding, int(layers[-1]) if layers else None, site)


def _saelens(folder: Path, model: Model) -> _FolderContents:
    from sae_lens import SAE

    sae = SAE.load_from_disk(folder, device=str(model.device), dtype="float32")
    config, notes = sae.cfg, sae.cfg.metadata
    if "transcoder" in config.architecture():
        raise ValueError(_TRANSCODER)
    if config.architecture() == "temporal" or notes.hook_head_index is not None:
        raise ValueError("it reads whole sequences, or a single head.")
    if config.normalize_activations in ("expected_average_only_in", "covariance_whitening"):
        raise ValueError("its inputs need a scaling that its files lack. Name its SAELens release instead.")
    place = None
    if notes.hook_name:
        place = place_of_hook(notes.hook_name) or place_of_module(model, notes.hook_name)
        if place is None:
            raise ValueError(f"its hook point '{notes.hook_name}' is not supported for {model.name}.")
    sae.turn_off_forward_pass_hook_z_reshaping()
    # TransformerLens can centre all that is written to the stream, in models that have a LayerNorm.
    centred = (
        (notes.model_from_pretrained_kwargs or {}).get("center_writing_weights")
        and isinstance(model.anatomy.final_norm, torch.nn.LayerNorm)
        and not (place and place[1] == "heads")
    )

    def coding(inputs: Tensor) -> tuple[Tensor, Tensor]:
        offset = inputs.mean(-1, keepdim=True) if centred else 0
        active = sae.encode(inputs - offset)
        return active, sae.decode(active) + offset

    layer, site = place or (None, None)
    return _FolderContents(sae.W_dec, coding, layer, site, getattr(config, "k", None))


def _sparsify(folder: Path, model: Model) -> _FolderContents:
    with redirect_stdout(StringIO()):  # it says that Triton is missing
        from sparsify import SparseCoder

    coder = SparseCoder.load_from_disk(folder, device=model.device).float()
    if coder.cfg.transcode or coder.cfg.skip_connection:
        raise ValueError(_TRANSCODER)

    def coding(inputs: Tensor) -> tuple[Tensor, Tensor]:
        values, latents, every = coder.encode(inputs)
        # sparsify's own decoder calls Triton wherever that is installed, even for tensors on the CPU.
        made = torch.nn.functional.embedding_bag(latents, coder.W_dec, per_sample_weights=values, mode="sum")
        return every.zero_().scatter_(1, latents, values), made + coder.b_dec

    # The folder is named after the module, and holds one folder for each seed if there were several.
    name = (folder.parent if re.fullmatch(r"seed\d+", folder.name) else folder).name
    place = place_of_module(model, name)
    if place is None and re.fullmatch(r"embed_tokens|wte|[\w.]*(layers|h)\.\d+(\.[\w.]+)?", name):
        raise ValueError(f"its hook point '{name}' is not supported for {model.name}.")
    layer, site = place or (None, None)
    return _FolderContents(coder.W_dec, coding, layer, site, coder.cfg.k)
