"""Integrated gradients of an answer's probability, for every MLP neuron (Eq. 9 to 13)."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import torch
from torch import Tensor

from recallscope.config.twohop import AnswerPrefix, AttributionMethod
from recallscope.errors import RecallscopeError
from recallscope.methods.arguments import check_choice, check_count, check_text, prompt_tokens
from recallscope.methods.quadrature import estimate, four_step_rule, rough_layers
from recallscope.model.attention import Prefix
from recallscope.model.continuation import continued
from recallscope.model.engine import LastPositions, Scaling
from recallscope.model.model import Model
from recallscope.model.reference import plain_scores
from recallscope.model.traces import shared_prefix

# As a share of the answer's probability, at 20 steps. Scaling a layer can raise an unlikely answer's
# probability many times over, so a smaller probability than the second number counts as that.
_LARGEST_GAP, _LEAST_PROBABILITY = 0.25, 0.4
Places = list[tuple[int, int]]
"""(pick, layer) pairs, by pick."""
Asked = tuple[list[int], list[int]]
"""A prompt's tokens and its answer's."""


@dataclass(frozen=True)
class Attribution:
    scores: Tensor
    """[layers, neurons], averaged over the answer's tokens."""
    activations: Tensor
    """The down projections' input where it was scored (here the prompt's last token), [layers, neurons]."""
    probabilities: Tensor
    """Of each answer token."""
    gaps: Tensor | None
    """Per layer, the scores' sum minus the probability that is lost when the layer's neurons are zero."""
    unconverged: tuple[int, ...] = ()
    """The layers whose gap is too large for the steps to explain. Known only with the gaps."""


@torch.inference_mode(False)
def attribute(
    model: Model,
    prompt: str,
    answer: str,
    steps: int = 20,
    method: AttributionMethod = "adaptive",
    answer_prefix: AnswerPrefix = "gold",
    skip_layers: Sequence[int] = (),
) -> Tensor:
    """Each neuron's share in the answer's probability, as [layers, neurons]. No template is added.

    This is the paper's sum, with a warning if it has not converged. Layers in `skip_layers` score 0.
    """
    prompt_tokens(model, prompt)
    check_text("answer", answer)
    asked = model.encode_answer(prompt, answer)
    (found,) = attribute_tokens(model, [asked], steps, method, answer_prefix, None, True, skip_layers)
    if found.unconverged:
        warnings.warn(
            f"The sum over {steps} steps has not converged in layers {list(found.unconverged)}, so their "
            f"scores are noise. skip_layers={sorted({*skip_layers, *found.unconverged})} leaves them out.",
            stacklevel=3,
        )
    return found.scores


def without_unconverged(paraphrases: Sequence[Attribution]) -> list[Attribution]:
    """Zeroes, in all of a fact's paraphrases, the layers that have not converged in any one of them.

    Noise can sum to a small gap by chance, but hardly in every paraphrase.
    """
    layers = sorted({layer for found in paraphrases for layer in found.unconverged})
    index = torch.tensor(layers, dtype=torch.long)
    return [
        replace(found, scores=found.scores.index_fill(0, index, 0), unconverged=tuple(layers))
        for found in paraphrases
    ]


@torch.no_grad()
def attribute_tokens(
    model: Model,
    batch: Sequence[Asked],
    steps: int,
    method: AttributionMethod,
    answer_prefix: AnswerPrefix = "gold",
    prefix: Prefix | None = None,
    gaps: bool = False,
    skip_layers: Sequence[int] = (),
) -> list[Attribution]:
    _check(model, steps, method, answer_prefix, skip_layers)
    sequences = [prompt + answer[:-1] for prompt, answer in batch]
    if answer_prefix == "greedy" and any(answer[1:] for _, answer in batch):
        prompts = [prompt for prompt, _ in batch]
        prefix = shared_prefix(model, prompts, min(map(len, prompts)) - 1, prefix)
        sequences = continued(model, prompts, [len(answer) - 1 for _, answer in batch], prefix)
    picks = [
        (index, len(prompt) - 1 + step, token)
        for index, (prompt, answer) in enumerate(batch)
        for step, token in enumerate(answer)
    ]
    lengths = [len(answer) for _, answer in batch]
    last = LastPositions(model, sequences, picks, prefix)
    probabilities = last.probabilities([Scaling(pick, model.layers - 1, 1.0) for pick in range(len(picks))])
    every = [(pick, layer) for pick in range(len(picks)) for layer in range(model.layers)]
    places = [(pick, layer) for pick, layer in every if layer not in skip_layers]
    if method == "reference":
        scores = torch.stack([plain_scores(model, sequences[i][: p + 1], t, steps) for i, p, t in picks], 1)
        scores[list(skip_layers)] = 0
    elif method == "exact" or steps <= 4:
        scores = last.neuron_scores(_summed(last, places, range(1, steps + 1), steps) / steps)
    else:
        scores = _adaptive(last, places, steps, lengths)
    missed = None
    if gaps:
        without = last.probabilities([Scaling(pick, layer, 0.0) for pick, layer in every])
        missed = scores.sum(-1) - (probabilities[:, None] - without.view(len(picks), -1)).T
    found = [
        Attribution(
            scores[:, own].mean(1).cpu(),
            last.activations(int(own[0])),
            probabilities[own].cpu(),
            None if missed is None else missed[:, own].mean(1).cpu(),
        )
        for own in torch.arange(len(picks)).split(lengths)
    ]
    # Where a norm cancels the scaling, the scores are not meant to sum to anything.
    if not gaps or model.anatomy.layers[0].after_mlp:
        return found
    return [replace(each, unconverged=_unconverged(each, steps, skip_layers)) for each in found]


def _unconverged(found: Attribution, steps: int, skipped: Sequence[int]) -> tuple[int, ...]:
    """A smooth integrand's Riemann sum is off by about 1/N. A spike between the steps puts it off by more."""
    assert found.gaps is not None
    limit = _LARGEST_GAP * max(20 / steps, 1) * max(float(found.probabilities.mean()), _LEAST_PROBABILITY)
    return tuple(i for i, gap in enumerate(found.gaps.tolist()) if i not in skipped and not abs(gap) <= limit)


def _summed(last: LastPositions, places: Places, chosen: Sequence[int], steps: int) -> Tensor:
    """The gradients' sum over the chosen steps, as [layers, picks, width]."""
    gradients, _ = last.gradients(_scalings(places, chosen, steps))
    return _laid_out(last, places, gradients.unflatten(0, (len(places), -1)).sum(1))


def _adaptive(last: LastPositions, places: Places, steps: int, lengths: list[int]) -> Tensor:
    rule = four_step_rule(steps)
    others = [step for step in range(1, steps) if step not in rule.steps]
    # The first MLP rewrites the embedding. Scaling it is never smooth, whatever four steps may suggest.
    first = [(pick, layer) for pick, layer in places if layer == 0]
    scalings = _scalings(places, rule.steps, steps) + _scalings(first, others, steps)
    # One walk takes both, by pick: a walk of few rows would spend its time reading the weights.
    order = sorted(range(len(scalings)), key=lambda index: scalings[index].pick)
    back, count = torch.tensor(order).argsort(), len(rule.steps) * len(places)
    gradients, probabilities = (part[back] for part in last.gradients([scalings[i] for i in order]))
    four, along = (
        _laid_out(last, places, part[:count].unflatten(0, (len(places), -1)))
        for part in (gradients, probabilities)
    )
    found = estimate(rule, last.neuron_scores(four), along)
    total = four.sum(2)
    if first:
        total[0] += gradients[count:].unflatten(0, (len(first), -1)).sum(1)
        found.roughness[0] = torch.inf
    # Refining may lower the top score, against which further layers are then rough.
    while (rough := rough_layers(found, lengths)).any():
        if later := [(pick, layer) for pick, layer in rough.T.nonzero().tolist() if layer]:
            total += _summed(last, later, others, steps)
        found.scores[rough] = last.neuron_scores(total / steps)[rough]
        found.uncertainty[rough] = found.roughness[rough] = 0
    return found.scores


def _scalings(places: Places, chosen: Sequence[int], steps: int) -> list[Scaling]:
    return [Scaling(*place, step / steps) for place in places for step in chosen]


def _laid_out(last: LastPositions, places: Places, values: Tensor) -> Tensor:
    """From a row for each place to [layers, picks, ...], with zeros elsewhere."""
    picks, layers = torch.tensor(places).T
    table = values.new_zeros(last.model.layers, len(last), *values.shape[1:])
    table[layers, picks] = values
    return table


def check_skipped(model: Model, skip_layers: Sequence[int]) -> None:
    if not set(skip_layers) < set(range(model.layers)):
        raise RecallscopeError(f"skip_layers must be some of {model.name}'s layers 0 to {model.layers - 1}.")


def _check(model: Model, steps: int, method: str, answer_prefix: str, skip_layers: Sequence[int]) -> None:
    model.anatomy.require_parts("Attribution")
    check_choice("method", method, get_args(AttributionMethod))
    check_choice("answer_prefix", answer_prefix, get_args(AnswerPrefix))
    check_count("steps", steps)
    check_skipped(model, skip_layers)
    if model.anatomy.layers[0].after_mlp:
        warnings.warn(
            f"In {model.name} a norm follows each MLP and cancels the scaling, so the scores are only "
            "gradient times activation. The paper's method does not carry over to this family: study it with "
            "the localizer `contrast` or `mask`.",
            stacklevel=2,
        )
