"""Integrated gradients of an answer's probability, for every MLP neuron (Eq. 9 to 13)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import torch
from torch import Tensor

from recallscope.config.twohop import AnswerPrefix, Method
from recallscope.errors import RecallscopeError
from recallscope.model.attention import Cache, Prefix, Rows
from recallscope.model.engine import LastPositions, Scaling
from recallscope.model.model import Model
from recallscope.model.reference import plain_scores
from recallscope.model.traces import run
from recallscope.twohop.quadrature import lobatto

# A layer gets every step when a neuron's quadratic or cubic part exceeds this share of the top score.
_ROUGH = (0.1, 0.02)
Asked = tuple[list[int], list[int]]
"""A prompt's tokens and its answer's."""


@dataclass(frozen=True)
class Attribution:
    scores: Tensor
    """[layers, neurons], averaged over the answer's tokens."""
    activations: Tensor
    """The down projections' input at the prompt's last token, [layers, neurons]."""
    probabilities: Tensor
    """Of each answer token."""
    gaps: Tensor | None
    """Per layer, the scores' sum minus the probability that is lost when the layer's neurons are zero."""


def attribute(
    model: Model,
    prompt: str,
    answer: str,
    steps: int = 20,
    method: Method = "exact",
    answer_prefix: AnswerPrefix = "gold",
) -> Tensor:
    """Each neuron's share in the answer's probability, as [layers, neurons]. No template is added."""
    asked = model.encode_answer(prompt, answer)
    return attribute_tokens(model, [asked], steps, method, answer_prefix)[0].scores


@torch.no_grad()
def attribute_tokens(
    model: Model,
    batch: Sequence[Asked],
    steps: int,
    method: Method,
    answer_prefix: AnswerPrefix = "gold",
    prefix: Prefix | None = None,
    gaps: bool = False,
) -> list[Attribution]:
    _check(model, steps, method, answer_prefix)
    sequences = [
        prompt + (answer[:-1] if answer_prefix == "gold" else _greedy(model, prompt, len(answer) - 1))
        for prompt, answer in batch
    ]
    picks = [
        (index, len(prompt) - 1 + step, token)
        for index, (prompt, answer) in enumerate(batch)
        for step, token in enumerate(answer)
    ]
    lengths = [len(answer) for _, answer in batch]
    last = LastPositions(model, sequences, picks, prefix)
    unscaled, probabilities = last.unscaled_gradients()
    every = [(pick, layer) for pick in range(len(picks)) for layer in range(model.layers)]
    if method == "reference":
        scores = torch.stack([plain_scores(model, sequences[i][: p + 1], t, steps) for i, p, t in picks], 1)
    elif method == "exact" or steps <= 4:
        scores = last.neuron_scores(_mean_gradients(last, unscaled, every, steps))
    else:
        scores = _adaptive(last, unscaled, every, steps, lengths)
    missed = None
    if gaps:
        without = last.probabilities([Scaling(pick, layer, 0.0) for pick, layer in every])
        missed = scores.sum(-1) - (probabilities[:, None] - without.view(len(picks), -1)).T
    return [
        Attribution(
            scores[:, own].mean(1).cpu(),
            last.activations(int(own[0])),
            probabilities[own].cpu(),
            None if missed is None else missed[:, own].mean(1).cpu(),
        )
        for own in torch.arange(len(picks)).split(lengths)
    ]


def _mean_gradients(
    last: LastPositions, unscaled: Tensor, places: list[tuple[int, int]], steps: int
) -> Tensor:
    """The mean over α = 1/N .. 1 at these (pick, layer) places, laid out like `unscaled`."""
    total = unscaled.clone()
    if steps > 1 and places:
        rows = [Scaling(pick, layer, step / steps) for pick, layer in places for step in range(1, steps)]
        picks, layers = torch.tensor(places).T
        total[layers, picks] += last.gradients(rows).view(len(places), steps - 1, -1).sum(1)
    return total / steps


def _adaptive(
    last: LastPositions, unscaled: Tensor, every: list[tuple[int, int]], steps: int, lengths: list[int]
) -> Tensor:
    rule = lobatto(steps)
    layers, picks, width = unscaled.shape
    rows = [Scaling(pick, layer, alpha) for pick, layer in every for alpha in rule.nodes[:-1]]
    at_nodes = last.gradients(rows).view(picks, layers, -1, width).transpose(0, 1)
    at_nodes = torch.cat([at_nodes, unscaled[:, :, None]], 2)
    parts = last.neuron_scores(torch.tensor(rule.weights).to(at_nodes) @ at_nodes)
    rough = rough_layers(parts, lengths)
    refined = _mean_gradients(last, unscaled, [(p, layer) for p, layer in rough.T.nonzero().tolist()], steps)
    return torch.where(rough[..., None], last.neuron_scores(refined), parts[:, :, 0])


def rough_layers(parts: Tensor, lengths: list[int]) -> Tensor:
    """Which [layers, picks] need every step, from the rule's three rows as [layers, picks, 3, neurons].

    Each neuron and each answer token is judged alone, by size, so contributions cannot cancel. The top
    score that they are held against is one that a rough layer's bad estimate cannot inflate.
    """
    bends = parts[:, :, 1:].abs()
    surely = parts[:, :, 0] - bends.sum(2)
    tops = torch.cat(
        [own.mean(1).max().clamp(min=0).expand(own.shape[1]) for own in surely.split(lengths, 1)]
    )
    return (bends.amax(-1) > tops[:, None] * torch.tensor(_ROUGH).to(tops)).any(-1)


def _greedy(model: Model, prompt: list[int], count: int) -> list[int]:
    cache = Cache(1, len(prompt) + count)
    tokens: list[int] = []
    while len(tokens) < count:
        states = run(model, Rows([tokens[-1:] or prompt], cache=cache))
        tokens.append(int(model.logits(states[-1]).argmax()))
    return tokens


def _check(model: Model, steps: int, method: str, answer_prefix: str) -> None:
    for name, value, kind in [("method", method, Method), ("answer_prefix", answer_prefix, AnswerPrefix)]:
        if value not in get_args(kind):
            raise RecallscopeError(f"{name} must be one of {', '.join(get_args(kind))}, not {value!r}.")
    if steps < 1:
        raise RecallscopeError(f"steps must be at least 1, not {steps}.")
    if model.anatomy.layers[0].after_mlp:
        warnings.warn(
            f"In {model.name} a norm follows each MLP and cancels the scaling, so the scores are only "
            "gradient times activation. The paper's method does not carry over to this family.",
            stacklevel=2,
        )
