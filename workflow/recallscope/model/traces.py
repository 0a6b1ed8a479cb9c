"""Reading and editing activations, through nnsight. Every trace is in this file."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

import torch
from torch import Tensor

from recallscope.model.attention import PackedRows, Prefix
from recallscope.model.batching import in_batches, pass_bytes
from recallscope.model.feeds import PackedFeed, PaddedFeed
from recallscope.model.model import Model, common_length
from recallscope.model.sites import Activations, Place
from recallscope.model.stops import Hook as Hook
from recallscope.model.stops import stops_for

Hooks = Mapping[Place, Hook]


def run(model: Model, rows: PackedRows, hooks: Hooks | None = None, stop_early: bool = False) -> Tensor:
    """One pass. Returns the packed tokens' states after the final norm, ready for `Model.logits`.

    With `stop_early` the pass ends at the last hook, and the result is empty.
    """
    model.check_length(int(rows.positions.max()) + 1)
    feed = (PackedFeed if model.described else PaddedFeed)(rows, model.device)
    inputs = feed.inputs
    if not hooks:
        return feed.packed(model.anatomy.body(**inputs).last_hidden_state)
    root, envoys = _envoys(model)
    stops = [(envoys[id(stop.module)], stop.side, stop.hook) for stop in stops_for(model.anatomy, hooks)]
    result: list[Tensor] = []
    with root.trace(**inputs) as tracer:
        for envoy, side, hook in stops:
            whole = getattr(envoy, side)
            replacement = hook(feed.packed(whole))
            if replacement is not None:
                setattr(envoy, side, feed.replaced(whole, replacement))
        if stop_early:
            tracer.stop()
        result.append(feed.packed(root.output.last_hidden_state))
    return result.pop() if result else torch.empty(0)


def run_with_cache(
    model: Model, rows: PackedRows, places: Iterable[Place], tokens: Tensor | slice = slice(None)
) -> dict[Place, Tensor]:
    """The activation cache of a pass that ends at the last place: there, these packed tokens' values."""
    cache: dict[Place, Tensor] = {}

    def keep(place: Place) -> Hook:
        return lambda value: cache.__setitem__(place, value[tokens])

    run(model, rows, {place: keep(place) for place in places}, stop_early=True)
    return cache


def by_site(cache: Mapping[Place, Tensor], layers: Sequence[int], device: torch.device) -> Activations:
    """Each site's values, [layers, tokens, size]."""
    sites = dict.fromkeys(site for _, site in cache)
    return Activations({site: torch.stack([cache[i, site].to(device) for i in layers]) for site in sites})


def _envoys(model: Model) -> tuple[Any, Mapping[int, Any]]:
    if "_traced" not in vars(model):
        from recallscope.model.nnsight_classes import NNsight  # slow, and plain generation needs none

        vars(model)["_traced"] = NNsight(model.anatomy.body)
    root = vars(model)["_traced"]
    return root, root.interleaver.envoys


def compute_prefix(model: Model, tokens: Sequence[int], known: Prefix | None = None) -> Prefix:
    """The keys and values of tokens that many rows start with. Differentiable, where gradients are on.

    What they share with `known` is not computed again.
    """
    if not model.described:  # any other decoder reads the prefix again with each row
        return Prefix(tuple(tokens))
    start = known.cut(common_length([known.tokens, tokens])) if known else Prefix()
    if len(start) == len(tokens):
        return start
    rows = PackedRows([tokens[len(start) :]], start)
    rows.written = {}
    run(model, rows)
    whole = rows.as_prefix()
    return Prefix(whole.tokens, [(keys.contiguous(), values.contiguous()) for keys, values in whole.layers])


def shared_prefix(
    model: Model, sequences: Sequence[Sequence[int]], most: int, known: Prefix | None
) -> Prefix:
    """A start that the sequences share, of at most `most` tokens; cut from `known` if that is given."""
    if known is not None:
        return known.cut(min(most, common_length([known.tokens, *sequences])))
    return compute_prefix(model, sequences[0][: min(most, common_length(sequences))])


@torch.no_grad()
def capture(
    model: Model,
    sequences: Sequence[Sequence[int]],
    positions: Sequence[Sequence[int]],
    sites: Iterable[str],
    *,
    layers: Sequence[int] | None = None,
    prefix: Prefix | None = None,
) -> list[Activations]:
    """Activations of each sequence at its own positions, which may be negative, in any order.

    Each is [layers, positions, size], in the model's dtype, on its input device. A start that all share is
    computed once, or taken from `prefix`. Nothing is computed past the last layer or position asked for.
    """
    if not sequences:
        return []
    sites, layers = list(sites), range(model.layers) if layers is None else layers
    places = [[range(len(tokens))[p] for p in ps] for tokens, ps in zip(sequences, positions, strict=True)]
    shared = shared_prefix(model, sequences, min(map(min, places)), prefix)

    def read(batch: list[int]) -> list[Activations]:
        rows = PackedRows([sequences[i][len(shared) : max(places[i]) + 1] for i in batch], shared)
        starts = (rows.starts - len(shared)).tolist()
        watched = torch.tensor([s + p for s, i in zip(starts, batch, strict=True) for p in places[i]])
        seen = by_site(run_with_cache(model, rows, product(layers, sites), watched), layers, model.device)
        split = [values.split([len(places[i]) for i in batch], 1) for values in seen.values()]
        return [Activations(zip(seen, own, strict=True)) for own in zip(*split, strict=True)]

    longest = max(map(max, places)) + 1
    cost = pass_bytes(model, longest - len(shared), longest)
    return in_batches(model, range(len(sequences)), lambda _: cost, read)
