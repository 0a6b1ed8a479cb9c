"""Completions from a Hugging Face model inside the job. Importing this imports torch."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby

from pydantic import BaseModel

from recallscope.model import generation
from recallscope.model.model import Model
from recallscope.model.prompts import render
from recallscope.services.chat import ChatRequest, Completion

_SAVED_EVERY = 32


class LocalChat:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.identity = model.identity

    def complete(
        self, requests: Sequence[ChatRequest], schema: type[BaseModel]
    ) -> Iterator[tuple[ChatRequest, Completion]]:
        # A reply that has been begun as JSON nearly always goes on as JSON, even in a small model.
        opening = f"{{{json.dumps(next(iter(schema.model_fields)))}:"
        prompts = {request: self._prompt(request, opening) for request in requests}

        def room(request: ChatRequest) -> int:
            return max(0, min(request.tokens, self._model.context - len(prompts[request])))

        for limit, group in groupby(sorted(requests, key=room), room):
            alike = list(group)
            for start in range(0, len(alike), _SAVED_EVERY):
                batch = alike[start : start + _SAVED_EVERY]
                completions = self._generate([prompts[request] for request in batch], opening, limit)
                yield from zip(batch, completions, strict=True)

    def _prompt(self, request: ChatRequest, opening: str) -> tuple[int, ...]:
        *earlier, last = [text for _, text in request.turns]
        exchanges = list(zip(earlier[::2], earlier[1::2], strict=True))
        return tuple(self._model.encode(render(self._model, "", exchanges, last, opening).text))

    def _generate(self, prompts: list[tuple[int, ...]], opening: str, limit: int) -> list[Completion]:
        if not limit:
            return [Completion("", "cut_off", len(prompt)) for prompt in prompts]
        # A base model has no end of turn, and would go on to make up the next request.
        stage = generation.Stage(limit, () if self._model.chat else ("\n\n",))
        replies = generation.generate(self._model, list(map(generation.Request, prompts)), [stage])
        return [
            Completion(
                opening + reply.texts[0],
                "cut_off" if reply.cut_off[0] else "finished",
                len(prompt),
                len(reply.tokens),
            )
            for prompt, reply in zip(prompts, replies, strict=True)
        ]
