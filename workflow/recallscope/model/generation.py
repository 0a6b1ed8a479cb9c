"""Greedy generation for many rows at once: one shared prefix, and each row with its own edits."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from recallscope.model.attention import Cache, PackedRows, Prefix
from recallscope.model.batching import cache_bytes, in_batches, pass_bytes
from recallscope.model.in_step import InStep
from recallscope.model.model import Model, common_length
from recallscope.model.neurons import Edit, Neurons, NeuronTaps
from recallscope.model.traces import run, shared_prefix


@dataclass(frozen=True)
class Stage:
    """A stretch of a reply. It ends at a stop string, at the model's end token, or after `tokens`.

    A later stage starts with its `cue`, such as "\\nAnswer:". If the model has not just written that
    itself, the cue is written for it, in place of the token that ended the stage before. If the stop string
    is the cue's own beginning, such as "</think>", it stays and only the rest is written.
    """

    tokens: int
    stops: tuple[str, ...] = ()
    cue: str = ""


@dataclass(frozen=True)
class Request:
    tokens: tuple[int, ...]
    edit: Edit | None = None
    watch: tuple[Neurons, ...] = ()
    """Sets of neurons whose mean activation is recorded, at every position from `watch_start` on."""
    watch_start: int = 0
    bias: tuple[tuple[int, float], ...] = ()
    """(token, amount) added to the logits that start the last stage."""

    def first_own_position(self) -> int:
        last = len(self.tokens) - 1
        return min(last, self.edit.start if self.edit else last, self.watch_start if self.watch else last)


@dataclass
class Reply:
    tokens: list[int] = field(default_factory=list)
    """All that follows the prompt, cues included, but not the model's end token."""
    texts: list[str] = field(default_factory=list)
    """Each stage's text, without its cue and stop string."""
    starts: list[int] = field(default_factory=list)
    """Where in `tokens` each stage's text starts."""
    cut_off: list[bool] = field(default_factory=list)
    """Whether each stage ran into its limit."""
    activations: Tensor | None = None
    """[2, positions from `watch_start` to the last of `tokens`, sets]: act(gate), then the down input."""


def fits(model: Model, request: Request, stages: Sequence[Stage]) -> bool:
    """Whether the model's context holds the prompt and the longest reply."""
    reply = sum(stage.tokens + len(_cue_tokens(model, stage.cue)) for stage in stages)
    return len(request.tokens) + reply <= model.context


@torch.no_grad()
def generate(
    model: Model, requests: Sequence[Request], stages: Sequence[Stage], prefix: Prefix | None = None
) -> list[Reply]:
    """Each request's reply. The start that all share is computed once, or taken from `prefix`."""
    if not requests:
        return []
    distinct = sorted(dict.fromkeys(requests), key=lambda request: -len(request.tokens))
    if any(request.edit or request.watch for request in distinct):
        model.anatomy.require_parts("Scaling or watching neurons")
    most = min(request.first_own_position() for request in distinct) if model.described else 0
    shared = shared_prefix(model, [request.tokens for request in distinct], most, prefix)
    cues = [_cue_tokens(model, stage.cue) for stage in stages]
    longest_reply = sum(stage.tokens + len(cue) for stage, cue in zip(stages, cues, strict=True))
    if not fits(model, distinct[0], stages):
        end = "".join(model.token_texts(list(distinct[0].tokens[-40:])))
        model.check_length(len(distinct[0].tokens) + longest_reply, f" The prompt ends with {end!r}.")

    def cost(request: Request) -> float:
        own = len(request.tokens) - len(shared)
        return cache_bytes(model, own + longest_reply) + pass_bytes(model, own, len(request.tokens))

    def decode(batch: list[Request]) -> list[Reply]:
        writers = [_Decoding(model, request, stages, cues, len(shared)) for request in batch]
        if model.described:
            _decode(model, writers, shared, len(batch[0].tokens) - len(shared) + longest_reply)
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
        return log_odds(model.logits(states[rows.starts + rows.lengths - 1]), [target for _, target in batch])

    def cost(pair: tuple[Request, int]) -> float:
        length = len(pair[0].tokens)
        return pass_bytes(model, length - len(shared), length) + 8 * model.vocabulary

    return in_batches(model, list(zip(requests, targets, strict=True)), cost, measure)


def log_odds(logits: Tensor, targets: Sequence[int]) -> list[float]:
    places = torch.tensor(targets, device=logits.device)[:, None]
    return (logits.gather(1, places)[:, 0] - logits.scatter(1, places, -torch.inf).logsumexp(1)).tolist()


def _cue_tokens(model: Model, cue: str) -> list[int]:
    """A cue as it is spelt in running text, not at the start of one."""
    alone, joint = model.encode("a"), model.encode("a" + cue)
    return joint[common_length([alone, joint]) :]


class _Decoding:
    """One row's way through the stages. `pending` is what the model has yet to read."""

    def __init__(
        self, model: Model, request: Request, stages: Sequence[Stage], cues: list[list[int]], shared: int
    ) -> None:
        self.model, self.request, self.stages, self.cues = model, request, stages, cues
        self.reply = Reply(starts=[0])
        self.pending = list(request.tokens[shared:])
        self.sums: list[Tensor] = []

    @property
    def done(self) -> bool:
        return len(self.reply.texts) == len(self.stages)

    @property
    def starts_last_stage(self) -> bool:
        return len(self.reply.starts) == len(self.stages) and self.reply.starts[-1] == len(self.reply.tokens)

    def write(self, token: int) -> None:
        reply, number = self.reply, len(self.reply.texts)
        stage, start = self.stages[number], reply.starts[-1]
        ended = token in self.model.stop_tokens
        self.pending = [] if ended else [token]
        before = reply.tokens[:start] or self.request.tokens
        text = self.model.decode(reply.tokens[start:] + self.pending, after=before)
        last = number + 1 == len(self.stages)
        cue = "" if last else self.stages[number + 1].cue.strip()
        cued = bool(cue) and text.endswith(cue)
        blank = len(text) - len(text.lstrip())  # a line break before any text stops nothing
        stop = min((at for s in stage.stops if (at := text.find(s, blank)) >= 0), default=None)
        full = len(reply.tokens) - start + 1 >= stage.tokens
        if cued or ended or full or stop is not None:
            reply.texts.append(text.removesuffix(cue)[:stop])
            reply.cut_off.append(not (cued or ended or stop is not None))
            if not last:
                written = "" if stop is None else text[stop:]
                if written.strip() and not cued and cue.startswith(written):
                    rest = self.stages[number + 1].cue.lstrip().removeprefix(written)
                    self.pending = self.pending + _cue_tokens(self.model, rest)
                elif not cued:
                    self.pending = self._before_stop(text, stop, start, before) + self.cues[number + 1]
                reply.starts.append(len(reply.tokens) + len(self.pending))
        reply.tokens += self.pending
        if self.done and not self.request.watch:
            self.pending = []

    def _before_stop(self, text: str, stop: int | None, start: int, before: Sequence[int]) -> list[int]:
        """The newest token, unless it lies wholly in the stop string."""
        read = len(self.model.decode(self.reply.tokens[start:], after=before))
        return self.pending if stop is None or stop > read else []

    def finish(self, shared: int) -> Reply:
        if watch := self.request.watch:
            sums = torch.cat(self.sums, 1)[:, self.request.watch_start - shared :, : len(watch)]
            self.reply.activations = sums / torch.tensor([len(neurons) for neurons in watch])
        return self.reply


def _decode(model: Model, writers: list[_Decoding], prefix: Prefix, capacity: int) -> None:
    taps = NeuronTaps([w.request.edit for w in writers], [w.request.watch for w in writers])
    alive, cache = list(range(len(writers))), Cache(len(writers), capacity)
    while alive:
        rows = PackedRows([writers[row].pending for row in alive], prefix, cache)
        hooks, sums = taps.hooks(rows, alive, model.device)
        states = run(model, rows, hooks)[rows.starts + rows.lengths - 1]
        active = [writers[row] for row in alive]
        tokens = _choose(model, states, active)
        for writer, token, part in zip(
            active, tokens, sums.cpu().split(rows.lengths.tolist(), 1), strict=True
        ):
            writer.sums.append(part)
            if writer.done:  # it stayed only so that its last token's neurons could be read
                writer.pending = []
            else:
                writer.write(token)
        staying = [index for index, writer in enumerate(active) if writer.pending]
        if len(staying) < len(alive):
            cache.keep(staying)
            alive = [alive[index] for index in staying]


def _decode_in_step(model: Model, writers: list[_Decoding]) -> None:
    """For any decoder. A row with a longer prompt, or a cue, is fed that while the others write."""
    reader, count = InStep(model), min(len(writer.pending) for writer in writers)
    while any(writer.pending for writer in writers):
        states = reader.read([writer.pending[:count] or [0] for writer in writers])
        choosing = [row for row, writer in enumerate(writers) if len(writer.pending) == count]
        for writer in writers:
            writer.pending = writer.pending[count:]
        active, count = [writers[row] for row in choosing], 1
        for writer, token in zip(
            active, _choose(model, states[choosing], active) if active else [], strict=True
        ):
            writer.write(token)


def _choose(model: Model, states: Tensor, writers: list[_Decoding]) -> list[int]:
    chosen = []
    for start in range(0, len(states), model.logit_rows):
        logits = model.logits(states[start : start + model.logit_rows])
        for row, writer in enumerate(writers[start : start + model.logit_rows]):
            for token, amount in writer.request.bias if writer.starts_last_stage else ():
                logits[row, token] += amount
        chosen.append(logits.argmax(-1))
    return torch.cat(chosen).tolist()
