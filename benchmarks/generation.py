"""Interventions and few-shot answers, beside transformers' `generate`."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from benchmarks.common import compare, load_both, require, timed
from recallscope.config.twohop import Prompts
from recallscope.model.anatomy import dissect
from recallscope.model.generation import Request, Stage, generate
from recallscope.model.model import Model
from recallscope.twohop.asking import Ask, Asker

REPLY_TOKENS = 32
_PLACES = (
    "the Louvre",
    "the Colosseum",
    "Mount Fuji",
    "the Taj Mahal",
    "Big Ben",
    "Giza",
    "Bavaria",
    "Toronto",
)
QUESTIONS = [
    f"What is the {relation} of the country where {place} is?"
    for place in _PLACES
    for relation in ("capital", "official language")
]


def hooked_generate(hf: Any, model: Model, request: Request) -> list[int]:
    edit = request.edit

    def scale(neurons: list[int], _: torch.nn.Module, inputs: tuple[Tensor]) -> None:
        if edit:
            inputs[0][:, edit.start if inputs[0].shape[1] > 1 else 0 :, neurons] *= edit.factor

    hooks = [
        layer.down.register_forward_pre_hook(partial(scale, neurons))
        for index, layer in enumerate(dissect(hf).layers)
        if (neurons := [neuron for at, neuron in (edit.neurons if edit else ()) if at == index])
    ]
    (reply,) = batched_generate(hf, model, [request])
    for hook in hooks:
        hook.remove()
    return reply


def batched_generate(hf: Any, model: Model, requests: list[Request]) -> list[list[int]]:
    longest, end = max(len(request.tokens) for request in requests), model.tokenizer.eos_token_id
    padding = [longest - len(request.tokens) for request in requests]
    rows = hf.generate(
        torch.tensor([[end] * pad + list(r.tokens) for pad, r in zip(padding, requests, strict=True)]),
        attention_mask=torch.tensor([[0] * pad + [1] * (longest - pad) for pad in padding]),
        max_new_tokens=REPLY_TOKENS,
        do_sample=False,
        pad_token_id=end,
    )
    return [row[: [*row, end].index(end)] for row in rows[:, longest:].tolist()]


def ours(model: Model, requests: list[Request]) -> list[list[int]]:
    return [reply.tokens for reply in generate(model, requests, [Stage(REPLY_TOKENS)])]


def conditions(model: Model, question: str, chance: np.random.Generator) -> list[Ask]:
    """Hop 1, hop 2, both, three random sets and a factor of 1. Time does not depend on which neurons."""
    sets = [
        tuple(divmod(int(n), model.neurons) for n in chance.choice(model.layers * model.neurons, size, False))
        for size in (20, 20, 40, 40, 40)
    ]
    both = sets[0] + sets[1]
    return [*(Ask(question, edited=n, factor=2) for n in [*sets, both]), Ask(question, edited=both, factor=1)]


def main() -> None:
    model, peer = load_both()
    asker, chance = Asker(model, Prompts(), "few_shot"), np.random.default_rng(0)
    edited = [asker.request(ask) for question in QUESTIONS for ask in conditions(model, question, chance)]
    plain = [asker.request(Ask(question)) for question in QUESTIONS]
    shared = plain[0].watch_start
    examples = (plain[0].tokens[:shared] * 3)[-500:]
    plain = [Request(examples + request.tokens[shared:]) for request in plain]
    hooked_generate(peer, model, edited[0])  # warms up
    for work, requests, theirs, goal in [
        (
            "7 conditions of 16 questions",
            edited,
            lambda: [hooked_generate(peer, model, r) for r in edited],
            10,
        ),
        ("16 answers after 500 shared tokens", plain, lambda: batched_generate(peer, model, plain), 3),
    ]:
        expected, slow = timed(theirs)
        replies, fast = timed(partial(ours, model, requests), 3)
        compare(work, slow, fast, goal)
        require(replies == expected, "every reply equals the peer's, token for token")


if __name__ == "__main__":
    main()
