"""Path patching at one position (§3.3).

Every head but the patched one keeps its clean output, so no attention is recomputed. What is left is that
position's chain of MLPs. Each component is one row, which joins the batch as the walk up the layers passes
its own, and carries only its difference from the clean residual stream. The chain is computed in float32
whatever the model's type.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor

from recallscope.config.models import Mode
from recallscope.model.anatomy import Layer, Site, weight_of
from recallscope.model.attention import PackedRows, Prefix
from recallscope.model.batching import pass_bytes
from recallscope.model.logits import chosen_logits
from recallscope.model.model import Model
from recallscope.model.precision import upcast
from recallscope.model.sites import Activations
from recallscope.model.traces import Hook, by_site, capture, run, run_with_cache, shared_prefix

State = Activations
"""One position's activations, each [layers, size]."""
_SITES: tuple[Site, ...] = ("resid_pre", "heads", "attn_out", "resid_mid", "mlp_out", "resid_post")


class Effects(NamedTuple):
    """(patched − clean) / |clean| of the metric."""

    heads: Tensor
    """[layers, heads]"""
    mlps: Tensor
    """[layers]"""
    clean: float


@dataclass(frozen=True)
class CleanRun:
    """A clean pass over one sequence, kept from position `start` on."""

    start: int
    sites: Activations
    """Each is [layers, positions, size]."""
    patterns: Sequence[Tensor]
    """For each layer, [positions, heads, keys]."""
    prefix: Prefix
    """The keys and values of the whole sequence, for passes that start as it does."""

    def at(self, position: int) -> State:
        return State({site: values[:, position - self.start] for site, values in self.sites.items()})

    def attention(self, position: int) -> Tensor:
        """[layers, heads, the keys up to that position]"""
        return torch.stack([layer[position - self.start, :, : position + 1].cpu() for layer in self.patterns])

    def mean_state(self) -> State:
        values = {site: self.sites[site] for site in ("heads", "mlp_out")}
        return State({site: each.float().mean(1).to(each.dtype) for site, each in values.items()})


@torch.no_grad()
def read(model: Model, tokens: Sequence[int], start: int, prefix: Prefix | None = None) -> CleanRun:
    shared = shared_prefix(model, [tokens], 0 if prefix is None else start, prefix)
    rows = PackedRows([tokens[len(shared) :]], shared)
    rows.written, rows.patterns = {}, {}
    rows.watched = torch.arange(start, len(tokens)) - len(shared)
    layers = range(model.layers)
    cache = run_with_cache(model, rows, product(layers, _SITES), slice(start - len(shared), None))
    sites = by_site(cache, layers, model.device)
    return CleanRun(start, sites, list(rows.patterns.values()), rows.as_prefix())


def last_state(model: Model, tokens: Sequence[int], prefix: Prefix | None = None) -> State:
    """What patching takes from a counterfactual, and the residual stream, at a sequence's last position."""
    # Without a prefix of its own, `capture` would run the last token in a second pass.
    seen = capture(model, [tokens], [[-1]], ["heads", "mlp_out", "resid_post"], prefix=prefix or Prefix())
    return State({site: values[:, 0] for site, values in seen[0].items()})


@torch.no_grad()
def patch(
    model: Model,
    clean: State,
    other: State,
    target: int,
    rival: int | None = None,
    mode: Mode = "through_mlps",
) -> Effects:
    """Gives each head and each MLP in turn its output in `other`.

    The metric is the target's logit, less the rival's if there is one.
    """
    shifts = torch.zeros(1, model.width)  # the first row stays clean
    joined = []
    for index, layer in enumerate(model.anatomy.layers):
        device = weight_of(layer.down).device
        heads = _head_shifts(model, layer, *(each["heads"][index].to(device) for each in (clean, other)))
        mlp = (other["mlp_out"][index].float() - clean["mlp_out"][index].float()).to(device)[None]
        if mode == "direct":
            joined += [heads.to(model.device), mlp.to(model.device)]
            continue
        # In a parallel block the heads do not reach their own layer's MLP.
        site, early, late = ("resid_pre", [], [heads]) if layer.parallel else ("resid_mid", [heads], [])
        shifts = torch.cat([shifts.to(device), *early])
        added = _mlp_outputs(model, layer, clean[site][index].to(device) + shifts)
        shifts = torch.cat([shifts + (added - added[0]), *late, mlp])
    final = clean["resid_post"][-1] + torch.cat([shifts.to(model.device), *joined])
    logits = chosen_logits(model, final, [target] if rival is None else [target, rival]).cpu()
    metric = logits[:, 0] if rival is None else logits[:, 0] - logits[:, 1]
    scores = ((metric[1:] - metric[0]) / metric[0].abs()).view(model.layers, model.heads + 1)
    return Effects(scores[:, :-1], scores[:, -1], float(metric[0]))


@torch.no_grad()
def head_outputs(model: Model, heads: Tensor) -> Tensor:
    """What each head adds to the residual stream, [layers, heads, width], from the site `heads`.

    Where a norm follows attention the heads share its divisor. With the bias, they sum to `attn_out`.
    """
    outputs = []
    for layer, values in zip(model.anatomy.layers, heads, strict=True):
        parts = _projected(model, layer, values.to(weight_of(layer.attention_out).device))
        if layer.after_attention:
            whole = parts.sum(0)
            sizes = parts.norm(dim=-1, keepdim=True) / whole.norm()
            parts = layer.after_attention(parts.to(model.dtype)).float() * sizes
        outputs.append(layer.multiplier * parts.to(model.device))
    return torch.stack(outputs)


@torch.no_grad()
def knock_out(model: Model, reading: CleanRun, position: int, sets: Tensor) -> Tensor:
    """The logits with each set of heads at its mean output. `sets` is boolean, [sets, layers, heads].

    Unlike in patching, all that follows at that position is recomputed, attention too.
    """
    means, masks = reading.mean_state()["heads"], sets.repeat_interleave(model.head_size, -1)

    def replace(layer: int) -> Hook:
        return lambda value: torch.where(
            masks[:, layer].to(value.device), means[layer].to(value.device), value
        )

    rows = PackedRows([[reading.prefix.tokens[position]]] * len(sets), reading.prefix.cut(position))
    return model.logits(run(model, rows, {(i, "heads"): replace(i) for i in range(model.layers)})).cpu()


def _projected(model: Model, layer: Layer, heads: Tensor) -> Tensor:
    weight = weight_of(layer.attention_out).unflatten(1, (model.heads, -1))
    return torch.bmm(heads.view(model.heads, 1, -1), weight.permute(1, 2, 0))[:, 0].float()


def _head_shifts(model: Model, layer: Layer, clean: Tensor, other: Tensor) -> Tensor:
    """How attention's contribution changes when each head alone is swapped, [heads, width]."""
    with upcast(layer.attention_out, layer.after_attention):
        shifts = _projected(model, layer, other.float() - clean.float())
        if not layer.after_attention:
            return layer.added_by_attention(shifts)
        whole = layer.attention_out(clean[None].float())
        normed = layer.added_by_attention(torch.cat([whole, whole + shifts]))
    return normed[1:] - normed[0]


def _mlp_outputs(model: Model, layer: Layer, streams: Tensor) -> Tensor:
    rows = max(1, int(model.batch_bytes / pass_bytes(model, 1, 0, torch.float32)))
    with upcast(layer.before_mlp, layer.mlp, layer.after_mlp):
        return torch.cat([layer.run_mlp(part) for part in streams.split(rows)])
