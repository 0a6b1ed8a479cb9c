"""What is asked of a model, and how its tokens become a reply in stages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from recallscope.model.model import Model, common_length
from recallscope.model.neurons import Edit, Neurons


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
    draft: tuple[int, ...] = ()
    """How the reply may begin. One pass checks that, and decoding starts where it is wrong."""
    target: int | None = None
    """A token whose log-odds after the whole draft are recorded."""

    def first_own_position(self) -> int:
        last = len(self.tokens) - 1
        return min(last, self.edit.start if self.edit else last, self.watch_start if self.watch else last)

    def first_own_layer(self, layers: int) -> int:
        sets = (*self.watch, self.edit.neurons if self.edit else ())
        return min((min(neurons)[0] for neurons in sets if neurons), default=layers)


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
    log_odds: float | None = None
    """Of the request's `target`, if the model is described."""


def _cue_tokens(model: Model, cue: str) -> list[int]:
    """A cue as it is spelt in running text, not at the start of one."""
    alone, joint = model.encode("a"), model.encode("a" + cue)
    return joint[common_length([alone, joint]) :]


class Script:
    """The stages as all rows follow them."""

    def __init__(self, model: Model, stages: Sequence[Stage]) -> None:
        self.model, self.stages = model, stages
        self.cues = [_cue_tokens(model, stage.cue) for stage in stages]
        self.longest = sum(stage.tokens + len(cue) for stage, cue in zip(stages, self.cues, strict=True))
        self.next_cues = [stage.cue.strip() for stage in stages[1:]] + [""]
        self._endings = [
            _completing([*stage.stops, cue] if cue else stage.stops)
            for stage, cue in zip(stages, self.next_cues, strict=True)
        ]

    def may_end(self, number: int, token: int) -> bool:
        """Whether a token can complete a stage's stop string or the next cue. If not, nothing is decoded."""
        # Some tokenizers write the space between two tokens only when they see both.
        return self._endings[number].search(" " + self.model.added_text(token)) is not None


def _completing(marks: Sequence[str]) -> re.Pattern[str]:
    """Finds a whole mark, the end of one at the text's start, or a part of a character."""
    ends = "|".join(re.escape(mark[at:]) for mark in marks for at in range(len(mark)))
    return re.compile("|".join([f"^ ?(?:{ends})", *map(re.escape, marks), "\ufffd"]) if marks else "(?!)")


class Writer:
    """One row's way through the stages. `pending` is what the model has yet to read."""

    def __init__(self, script: Script, request: Request, shared: int) -> None:
        self.script, self.model, self.stages, self.request = script, script.model, script.stages, request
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
        full = len(reply.tokens) - start + 1 >= stage.tokens
        if not (ended or full or self.script.may_end(number, token)):
            reply.tokens.append(token)
            return
        before = reply.tokens[:start] or self.request.tokens
        text = self.model.decode(reply.tokens[start:] + self.pending, after=before)
        last, cue = number + 1 == len(self.stages), self.script.next_cues[number]
        cued = bool(cue) and text.endswith(cue)
        blank = len(text) - len(text.lstrip())  # a line break before any text stops nothing
        stop = min((at for s in stage.stops if (at := text.find(s, blank)) >= 0), default=None)
        if cued or ended or full or stop is not None:
            reply.texts.append(text.removesuffix(cue)[:stop])
            reply.cut_off.append(not (cued or ended or stop is not None))
            if not last:
                written = "" if stop is None else text[stop:]
                if written.strip() and not cued and cue.startswith(written):
                    rest = self.stages[number + 1].cue.lstrip().removeprefix(written)
                    self.pending = self.pending + _cue_tokens(self.model, rest)
                elif not cued:
                    self.pending = self._before_stop(text, stop, start, before) + self.script.cues[number + 1]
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
            sums = torch.cat(self.sums, 1)[:, self.request.watch_start - shared :]
            self.reply.activations = sums / torch.tensor([len(neurons) for neurons in watch])
        return self.reply
