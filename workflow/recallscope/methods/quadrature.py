"""Four of the paper's N steps as a stand-in for their sum, and the tests of whether that is enough."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

# A layer is rough when one of these exceeds its share of the top score.
_QUADRATIC, _CUBIC, _UNEXPLAINED = 0.1, 0.02, 0.02


class FourStepRule(NamedTuple):
    """Each row of weights is applied to the integrand at the four steps."""

    steps: list[int]
    """The last is N, whose gradient one row gives for all layers."""
    mean: Tensor
    """Estimates the mean over all N steps."""
    curvature: Tensor
    """The quadratic and the cubic part: one even and one odd, so that neither a bump nor a wave hides."""
    stretches: Tensor
    """The integrals from each of the four steps to the next."""


def four_step_rule(steps: int) -> FourStepRule:
    """Both ends, and the steps nearest to Lobatto's inner nodes for the uniform measure on {1..N}/N."""
    grid = np.arange(1, steps + 1) / steps
    offsets = grid - grid.mean()
    inner = np.sqrt(np.average(offsets**2, weights=offsets[-1] ** 2 - offsets**2))
    second = int(np.abs(offsets + inner).argmin())
    chosen = np.array([0, second, steps - 1 - second, steps - 1])
    to_cubic = np.linalg.inv(np.vander(grid[chosen], increasing=True))
    integrals = grid[chosen, None] ** np.arange(1, 5) / np.arange(1, 5)
    ratio = offsets[chosen[2]] / offsets[-1]
    return FourStepRule(
        (chosen + 1).tolist(),
        torch.tensor(np.vander(grid, 4, increasing=True).mean(0) @ to_cubic),
        torch.tensor(np.array([[1, -1, -1, 1], [-ratio, 1, -1, ratio]]) / [[4], [2 + 2 * ratio]]),
        torch.tensor(np.diff(integrals, axis=0) @ to_cubic),
    )


class Quadrature(NamedTuple):
    scores: Tensor
    """[layers, tokens, neurons]"""
    uncertainty: Tensor
    """Each score's quadratic and cubic parts together."""
    roughness: Tensor
    """[layers, tokens]: the least top score against which the four steps are enough."""


def estimate(rule: FourStepRule, integrands: Tensor, probabilities: Tensor) -> Quadrature:
    """From [layers, tokens, 4, neurons] and the probabilities at the same steps, [layers, tokens, 4].

    Each neuron, token and stretch is judged alone, by size, so contributions cannot cancel. A spike between
    two steps shows in no gradient, but the probability then changes by more than the gradients explain.
    """
    curvature = (rule.curvature.to(integrands) @ integrands).abs()
    unexplained = (probabilities.diff() - integrands.sum(-1) @ rule.stretches.to(integrands).T).abs()
    quadratic, cubic = curvature.amax(-1).unbind(-1)
    tests = quadratic / _QUADRATIC, cubic / _CUBIC, unexplained.amax(-1) / _UNEXPLAINED
    return Quadrature(rule.mean.to(integrands) @ integrands, curvature.sum(2), torch.stack(tests).amax(0))


def rough_layers(found: Quadrature, lengths: list[int]) -> Tensor:
    """Which [layers, tokens] need every step, for answers of these lengths.

    The top score is lowered by its uncertainty. The first layer's may be noise, and sets no standard.
    """
    surely = (found.scores - found.uncertainty)[-max(len(found.scores) - 1, 1) :].split(lengths, 1)
    return found.roughness > torch.cat(
        [own.mean(1).max().clamp(min=0).expand(own.shape[1]) for own in surely]
    )
