"""Greedy generation for many rows at once: one shared prefix, and each row with its own edits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import torch
from torch import Tensor

from recallscope.model.attention import Cache, PackedRows, Prefix
from recallscope.model.batching import cache_bytes, in_batches, pass_bytes
from recallscope.model.branching import BranchingRows, branches
from recallscope.model.in_step import InStep
from recallscope.model.logits import log_odds
from recallscope.model.model import Model, common_length
from recallscope.model.neurons import NeuronTaps
from recallscope.model.replies import Reply as Reply
from recallscope.model.replies import Request as Request
from recallscope.model.replies import Script, Writer
from recallscope.model.replies import Stage as Stage
from recallscope.model.traces import run, shared_prefix

_READING = 0.2
"""The share of the batch memory for a pass over prompts. The rest holds the rows' keys and values."""
_CHECKED = 12
"""How many of a draft's tokens get their logits at a time."""


def fits(model: Model, request: Request, stages: Sequence[Stage]) -> bool:
    """Whether the model's context holds the prompt and the longest reply."""
    return len(request.tokens) + Script(model, stages).longest <= model.context


@torch.no_grad()
def generate(
    model: Model, requests: Sequence[Request], stages: Sequence[Stage], prefix: Prefix | None = None
) -> list[Reply]:
    """Each request's reply. The start that all share is computed once, or taken from `prefix`."""
    if not requests:
        return []
    if any(request.edit or request.watch for request in requests):
        model.anatomy.require_parts("Scaling or watching neurons")
    requests = [
        replace(each, edit=None) if each.edit and each.edit.factor == 1 else each for each in requests
    ]
    distinct = sorted(dict.fromkeys(requests), key=lambda each: (-len(each.tokens), each.tokens, each.draft))
    most = min(request.first_own_position() for request in distinct) if model.described else 0
    shared = shared_prefix(model, [request.tokens for request in distinct], most, prefix)
    script = Script(model, stages)
    if not fits(model, distinct[0], stages):
        end = "".join(model.token_texts(list(distinct[0].tokens[-40:])))
        model.check_length(len(distinct[0].tokens) + script.longest, f" The prompt ends with {end!r}.")
    longest = max(script.longest, *(len(request.draft) for request in distinct))

    def cost(request: Request) -> float:
        own, keys = len(request.tokens) - len(shared), len(request.tokens) + longest
        held = cache_bytes(model, own + longest)
        return held / (1 - _READING) if model.described else held + pass_bytes(model, own, keys)

    def decode(batch: list[Request]) -> list[Reply]:
        writers = [Writer(script, request, len(shared)) for request in batch]
        if model.described:
            _decode(model, writers, shared, len(batch[0].tokens) - len(shared) + longest)
        else:
            _decode_in_step(model, writers)
        return [writer.finish(len(shared)) for writer in writers]

    replies = dict(zip(distinct, in_batches(model, distinct, cost, decode), strict=True))
    return [replies[request] for request in requests]


@torch.no_grad()
def next_log_odds(
    model: Model, requests: Sequence[Request], targets: Sequence[int], prefix: Prefix | None = None
) -> list[float]:
    """log(p / (1 − p)) of each target as the next token, under its request's edit."""
    most = min(request.first_own_position() for request in requests)
    shared = shared_prefix(model, [request.tokens for request in requests], most, prefix)

    def measure(batch: list[tuple[Request, int]]) -> list[float]:
        rows = PackedRows([request.tokens[len(shared) :] for request, _ in batch], shared)
        taps = NeuronTaps([request.edit for request, _ in batch], [()] * len(batch))
        states = run(model, rows, taps.hooks(rows, list(range(len(batch))), model.device)[0])
        return log_odds(model.logits(states[rows.last]), [target for _, target in batch]).tolist()

    def cost(pair: tuple[Request, int]) -> float:
        length = len(pair[0].tokens)
        return pass_bytes(model, length - len(shared), length) + 8 * model.vocabulary

    return in_batches(model, list(zip(requests, targets, strict=True)), cost, measure)


def _decode(model: Model, writers: list[Writer], prefix: Prefix, capacity: int) -> None:
    cache, ordered = Cache(len(writers), capacity), list[Writer]()
    for part in _parts(model, writers, len(prefix)):
        ordered += _read_prompts(model, part, prefix, cache, len(ordered))
    taps, alive = _taps(ordered), list(range(len(ordered)))
    while True:
        if ended := [place for place, row in enumerate(alive) if not ordered[row].pending]:
            if len(ended) == len(alive):
                return
            alive = [alive[place] for place in cache.drop(ended)]
        active = [ordered[row] for row in alive]
        rows = PackedRows([writer.pending for writer in active], prefix, cache)
        hooks, sums = taps.hooks(rows, alive, model.device)
        states = run(model, rows, hooks)[rows.last]
        _keep_sums(active, rows, sums)
        for writer, token in zip(active, _choose(model, states, active), strict=True):
            if writer.done:  # it stayed only so that its last token's neurons could be read
                writer.pending = []
            else:
                writer.write(token)


def _parts(model: Model, writers: list[Writer], shared: int) -> Iterator[list[Writer]]:
    """As many rows as one pass may read. Those with the same tokens stay together where they fit."""
    part: list[Writer] = []
    longest = 0
    for tokens, same in groupby(writers, lambda writer: writer.request.tokens + writer.request.draft):
        group, longest = list(same), max(longest, len(tokens))
        most = max(1, int(_READING * model.batch_bytes / pass_bytes(model, longest - shared, longest)))
        if part and len(part) + len(group) > most:
            yield part
            part = []
        part += group
        while len(part) > most:
            yield part[:most]
            part = part[most:]
    yield part


def _read_prompts(model: Model, part: list[Writer], prefix: Prefix, cache: Cache, first: int) -> list[Writer]:
    """One pass over prompts and drafts, into the cache from row `first` on. Returns the rows' order there."""
    tokens = [(*writer.pending, *writer.request.draft) for writer in part]
    order = branches(tokens, [writer.request.first_own_layer(model.layers) for writer in part])
    writers = [part[branch.row] for branch in order]
    rows = BranchingRows([tokens[branch.row] for branch in order], order, prefix, cache, first)
    hooks, sums = _taps(writers).hooks(rows, list(range(len(writers))), model.device)
    with rows.joining(model):
        states = run(model, rows, hooks)
    ends = rows.last.tolist()
    _record_log_odds(model, states[ends], writers)
    wrong = torch.tensor(_follow_drafts(model, states, ends, writers))
    cache.lengths[first : first + len(writers)] -= wrong
    _keep_sums(writers, rows, sums, wrong)
    return writers


def _record_log_odds(model: Model, states: Tensor, writers: list[Writer]) -> None:
    asking = [(row, w.request.target) for row, w in enumerate(writers) if w.request.target is not None]
    for start in range(0, len(asking), model.logit_rows):
        rows, targets = zip(*asking[start : start + model.logit_rows], strict=True)
        found = log_odds(model.logits(states[list(rows)]), targets)
        for row, odds in zip(rows, found.tolist(), strict=True):
            writers[row].reply.log_odds = odds


def _follow_drafts(model: Model, states: Tensor, ends: list[int], writers: list[Writer]) -> list[int]:
    """Writes each reply for as long as its draft is right. Returns how many tokens of each are left."""
    at = [end - len(writer.request.draft) for end, writer in zip(ends, writers, strict=True)]
    following = list(range(len(writers)))
    while following:
        # A bias acts at one token, which is known only when the reply gets there.
        spans = {row: 1 if writers[row].request.bias else _CHECKED for row in following}
        owners = {p: writers[row] for row in spans for p in range(at[row], ends[row] + 1)[: spans[row]]}
        tokens = dict(zip(owners, _choose(model, states[list(owners)], list(owners.values())), strict=True))
        for row in following:
            writer, draft = writers[row], writers[row].request.draft
            while True:
                writer.write(tokens[at[row]])
                read = common_length([writer.pending, draft[len(draft) - (ends[row] - at[row]) :]])
                writer.pending, at[row] = writer.pending[read:], at[row] + read
                if writer.pending or writer.done or at[row] not in tokens:
                    break
        following = [row for row in following if not (writers[row].pending or writers[row].done)]
    return [end - place for end, place in zip(ends, at, strict=True)]


def _taps(writers: list[Writer]) -> NeuronTaps:
    return NeuronTaps([w.request.edit for w in writers], [w.request.watch for w in writers])


def _keep_sums(writers: list[Writer], rows: PackedRows, sums: Tensor, wrong: Tensor | int = 0) -> None:
    if sums.numel():
        sums, ends = sums.cpu(), rows.ends - wrong
        for writer, start, end in zip(writers, rows.starts.tolist(), ends.tolist(), strict=True):
            if watch := writer.request.watch:
                writer.sums.append(sums[:, start:end, : len(watch)])


def _decode_in_step(model: Model, writers: list[Writer]) -> None:
    """For any decoder. A row with a longer prompt, or a cue, is fed that while the others write."""
    reader, count = InStep(model), min(len(writer.pending) for writer in writers)
    while any(writer.pending for writer in writers):
        states = reader.read([writer.pending[:count] or [0] for writer in writers])
        choosing = [row for row, writer in enumerate(writers) if len(writer.pending) == count]
        for writer in writers:
            writer.pending = writer.pending[count:]
        active, count = [writers[row] for row in choosing], 1
        tokens = _choose(model, states[choosing], active) if active else []
        for writer, token in zip(active, tokens, strict=True):
            writer.write(token)


def _choose(model: Model, states: Tensor, writers: list[Writer]) -> list[int]:
    chosen = []
    for start in range(0, len(states), model.logit_rows):
        logits = model.logits(states[start : start + model.logit_rows])
        for row, writer in enumerate(writers[start : start + model.logit_rows]):
            if writer.request.bias and writer.starts_last_stage:
                for token, amount in writer.request.bias:
                    logits[row, token] += amount
        chosen.append(logits.argmax(-1))
    return torch.cat(chosen).tolist()
