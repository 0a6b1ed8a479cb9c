"""Setting one coordinate of the residual stream to a donor run's, for many prompts and edits at once.

A batch takes two passes. The first reads each prompt and its donor's, and keeps their keys. In the second,
each edit is a row that starts at its own first token.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from recallscope.config.bridge import PatchSite
from recallscope.methods.mediation import DonorPair
from recallscope.model.attention import Cache, PackedRows, Prefix
from recallscope.model.batching import cache_bytes, in_batches, pass_bytes
from recallscope.model.logits import chosen_logits
from recallscope.model.model import Model
from recallscope.model.precision import passes_in_float32
from recallscope.model.sites import Place
from recallscope.model.traces import Hook, by_site, run, run_with_cache, shared_prefix


class Transfer(NamedTuple):
    """One edit: a path's coordinate, at a site in some layers."""

    path: str
    site: PatchSite
    layers: range


class PairEdits(NamedTuple):
    pair: DonorPair
    directions: Mapping[str, Tensor]
    transfers: Sequence[Transfer]


class PairEffects(NamedTuple):
    """In nats."""

    total: float
    effects: list[float]
    streams: Tensor
    """The unedited runs: [own and donor, layers, positions from the subject's last token on, width]."""


@torch.no_grad()
def transfer_effects(
    model: Model, cases: Sequence[PairEdits], prefix: Prefix | None = None
) -> list[PairEffects]:
    runs = [tokens for case in cases for tokens in (case.pair.own, case.pair.donor)]
    most = min(min(len(c.pair.own), len(c.pair.donor)) - c.pair.from_subject for c in cases)

    def cost(case: PairEdits) -> float:
        length = max(len(case.pair.own), len(case.pair.donor))
        own = length - len(shared) if model.described else length
        cached = cache_bytes(model, own) * 4 / model.dtype.itemsize
        held = cached + pass_bytes(model, own, length, torch.float32)
        return (2 + len(case.transfers)) * (held + 4 * model.layers * model.width)

    with passes_in_float32(model):  # an edit along one direction would be lost in bfloat16's rounding
        shared = shared_prefix(model, runs, most, prefix).in_float32()
        return in_batches(model, cases, cost, partial(_measure, model, shared))


def _measure(model: Model, shared: Prefix, cases: list[PairEdits]) -> list[PairEffects]:
    runs = [tokens[len(shared) :] for case in cases for tokens in (case.pair.own, case.pair.donor)]
    cache = Cache(len(runs), max(map(len, runs))) if model.described else None
    rows, counts = PackedRows(runs, shared, cache), [case.pair.from_subject for case in cases]
    ends = rows.ends.tolist()
    tails = torch.cat([torch.arange(end - counts[row // 2], end) for row, end in enumerate(ends)])
    layers = range(model.layers)
    seen = run_with_cache(model, rows, [(layer, "resid_post") for layer in layers], tails)
    by_case = by_site(seen, layers, model.device)["resid_post"].split([2 * count for count in counts], 1)
    streams = [torch.stack(both.chunk(2, 1)) for both in by_case]
    edited = _edited_states(model, shared, cache, cases, streams).split([len(c.transfers) for c in cases])
    found = []
    for case, both, states in zip(cases, streams, edited, strict=True):
        logits = chosen_logits(model, torch.cat([both[:, -1, -1], states]), case.pair.answers)
        own, donor, *others = logits.diff()[:, 0].tolist()
        found.append(PairEffects(donor - own, [each - own for each in others], both))
    return found


def _edited_states(
    model: Model, shared: Prefix, cache: Cache | None, cases: list[PairEdits], streams: list[Tensor]
) -> Tensor:
    """The last layer's output at the last token, under each transfer in turn."""
    tokens, parents, spans, donors, directions = [], [], [], [], []
    for index, ((pair, of_path, transfers), both) in enumerate(zip(cases, streams, strict=True)):
        for path, site, layers in transfers:
            span = (
                range(-pair.from_subject, -pair.from_last) if site == "subject" else range(-pair.from_last, 0)
            )
            tokens.append(pair.own[span.start if cache else len(shared) :])
            parents.append(2 * index)
            spans.append(torch.tensor(span))
            donors.append(both[1, :, span.start : span.stop or None])
            inside = torch.tensor([layer in layers for layer in range(model.layers)], device=model.device)
            directions.append(of_path[path] * inside[:, None])
    if cache:  # each row goes back to before its first edited token
        cache.keep(parents)
        cache.lengths = cache.lengths - torch.tensor([len(row) for row in tokens])
    rows = PackedRows(tokens, shared, cache)
    final: list[Tensor] = []
    places = torch.cat([end + span for end, span in zip(rows.ends, spans, strict=True)])
    row_of, by_row = rows.row[places], torch.stack(directions)

    def transfer(layer: int, value: Tensor) -> Tensor:
        along = by_row[row_of, layer].to(value)
        donor = torch.cat([stream[layer] for stream in donors]).to(value)
        value = value.clone()
        value[places] += ((donor - value[places]) * along).sum(-1, keepdim=True) * along
        if layer == model.layers - 1:
            final.append(value[rows.last].to(model.device))
        return value

    hooks: dict[Place, Hook] = {
        (layer, "resid_post"): partial(transfer, layer) for layer in range(model.layers)
    }
    run(model, rows, hooks, stop_early=True)
    return final[0]
