"""Putting questions to a model, under one prompting, with any edit. Every reply is saved as it comes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from recallscope.config.twohop import Prompting, Prompts
from recallscope.methods.collapse import has_collapsed
from recallscope.methods.direct_path import direct_effects
from recallscope.model.attention import Prefix
from recallscope.model.generation import Reply, Request, fits, generate, next_log_odds
from recallscope.model.model import Model
from recallscope.model.neurons import Edit, Neurons
from recallscope.model.prompts import Prompt, last_token_before, token_at
from recallscope.model.traces import compute_prefix
from recallscope.tables.store import Store, Stores
from recallscope.twohop.prompt_form import PromptForm

T = TypeVar("T")


def in_memory(*_: Any) -> Store:
    return Store()


@dataclass(frozen=True)
class Ask:
    question: str
    context: str = ""
    edited: Neurons = ()
    factor: float = 1.0
    watch: tuple[Neurons, ...] = ()
    bias: tuple[tuple[int, float], ...] = ()


NextToken = tuple[Ask, list[int], int]
"""An ask, the beginning of a reply, and a token that may come next."""


@dataclass(frozen=True)
class Answered:
    answer: str
    """The extracted final answer: the only text that is graded."""
    reasoning: str
    cut_off: bool
    tokens: list[int]
    answer_start: int
    """Where in `tokens` the final answer starts."""
    activations: NDArray[np.float32] | None
    """[2, positions from the question's first token to the reply's last, watched sets]."""

    def graded(self, right: bool) -> dict[str, bool]:
        """The columns that say how a reply came out."""
        return {
            "right": right,
            "cut_off": self.cut_off,
            "collapsed": has_collapsed(self.answer, self.reasoning),
        }


class Asker:
    def __init__(
        self,
        model: Model,
        settings: Prompts,
        prompting: Prompting,
        stores: Stores = in_memory,
        span: str = "question",
        cloze: bool = False,
    ) -> None:
        """With `cloze`, a text that does not end as a question or a sentence does is one to be completed."""
        self.model, self.prompting, self.stores, self._span = model, prompting, stores, span
        self._form = PromptForm(model, settings, prompting, cloze)
        self.cloze, self.wording, self.stages = cloze, self._form.wording, self._form.stages
        shown = "".join(self.prompt(Ask(text, "!")).text for text in ("?", "It is")[: 1 + cloze])
        self.scope = (model.identity, shown, self.stages, span)
        """All but the `Ask` that decides a reply."""
        self._store = stores("replies", *self.scope)
        self._encoded = lru_cache(256)(self._encode)  # a question is asked under many edits
        self._batch = int(np.clip(256 * model.batch_bytes / 1e9, 4, 4096))

    def run_columns(self, chain_id: str) -> dict[str, Any]:
        """The columns that begin each row about a chain."""
        return {"model": self.model.name, "prompting": self.prompting, "chain_id": chain_id}

    def prompt(self, ask: Ask) -> Prompt:
        """The prompt, with `user_start` at the question's own first character."""
        return self._form.prompt(ask.question, ask.context)

    def request(self, ask: Ask) -> Request:
        tokens, question = self._encoded(ask.question, ask.context)
        start = {"prompt": 0, "question": question, "generated": len(tokens) - 1}[self._span]
        edit = Edit(ask.edited, ask.factor, start) if ask.edited else None
        return Request(tokens, edit, ask.watch, question, ask.bias)

    def _encode(self, question: str, context: str) -> tuple[tuple[int, ...], int]:
        """The prompt's tokens, and where the question starts in them."""
        prompt = self.prompt(Ask(question, context))
        tokens, spans = self.model.encode_with_spans(prompt.text)
        return tuple(tokens), token_at(spans, prompt.user_start)

    def first_token(self, name: str) -> int:
        """That of a name which is given as an answer."""
        return self.model.encode_answer("Answer:", f" {name}")[1][0]

    def fits(self, ask: Ask) -> bool:
        return fits(self.model, self.request(ask), self.stages)

    def question_positions(self, ask: Ask, start: int = 0) -> slice:
        """In `Answered.activations`: from the token at the question's character `start` to its last."""
        prompt = self.prompt(ask)
        spans = self.model.encode_with_spans(prompt.text)[1]
        first, subject = (token_at(spans, prompt.user_start + at) for at in (0, start))
        last = last_token_before(spans, prompt.user_start + len(ask.question.rstrip()))
        # A cloze's last token is the prompt's, which predicts the answer.
        return slice(subject - first, max(min(last, len(spans) - 2), subject) - first + 1)

    @cached_property
    def prefix(self) -> Prefix:
        request = self.request(Ask("It is" if self.cloze else "What?"))
        with torch.no_grad():
            return compute_prefix(self.model, request.tokens[: request.watch_start])

    def ask(self, asks: Sequence[Ask], what: str, likely: Sequence[NextToken] = ()) -> Iterator[Answered]:
        """`likely` says how some replies may begin. That saves time, and their `log_odds` then take none."""
        cases = {case[0]: case for case in likely}

        def request(ask: Ask) -> Request:
            _, lead, token = cases.get(ask, (ask, (), None))
            return replace(self.request(ask), draft=tuple(lead), target=token)

        def reply(batch: list[Ask]) -> list[Reply]:
            replies = generate(self.model, list(map(request, batch)), self.stages, self.prefix)
            odds = zip(batch, (each.log_odds for each in replies), strict=True)
            if found := [(cases[ask], value) for ask, value in odds if value is not None]:
                self._odds.save((case, value) for case, value in found if case not in self._odds)
            return replies

        return self._answered(asks, reply, what)

    def go_on(self, cases: Sequence[tuple[Ask, str]], what: str) -> Iterator[Answered]:
        """For each (ask, beginning of a reply): the rest of that reply."""

        def reply(batch: list[tuple[Ask, str]]) -> list[Reply]:
            requests = [
                Request(tuple(self.model.encode(self.prompt(ask).text + lead))) for ask, lead in batch
            ]
            return generate(self.model, requests, self.stages, self.prefix)

        return self._answered(cases, reply, what)

    def log_odds(self, cases: Sequence[NextToken], direct: bool = False) -> list[float]:
        """For each case: the log-odds that the token comes next.

        With `direct`, their change along the edit's direct path instead.
        """
        store = self.stores("direct_effects", *self.scope) if direct else self._odds
        method = direct_effects if direct else next_log_odds

        def measure(batch: list[NextToken]) -> list[float]:
            requests = [(self.request(ask), reply) for ask, reply, _ in batch]
            longer = [replace(request, tokens=(*request.tokens, *reply)) for request, reply in requests]
            return method(self.model, longer, [token for _, _, token in batch], self.prefix)

        return list(store.complete(cases, measure, self._batch, "log-odds"))

    @cached_property
    def _odds(self) -> Store:
        return self.stores("log_odds", *self.scope)

    def _answered(
        self, cases: Sequence[T], reply: Callable[[list[T]], list[Reply]], what: str
    ) -> Iterator[Answered]:
        for saved in self._store.complete(cases, lambda part: map(_saved, reply(part)), self._batch, what):
            activations = saved.pop("activations")
            yield Answered(**saved, activations=np.array(activations, np.float32) if activations else None)


def _saved(reply: Reply) -> dict[str, Any]:
    return {
        "answer": reply.texts[-1],
        "reasoning": "".join(reply.texts[:-1]).strip(),
        "cut_off": any(reply.cut_off),
        "tokens": reply.tokens,
        "answer_start": reply.starts[-1],
        "activations": None if reply.activations is None else reply.activations.tolist(),
    }
