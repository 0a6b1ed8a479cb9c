"""A four-node stand-in for the paper's N-step sum, and an estimate of its error."""

from math import sqrt
from typing import NamedTuple

import numpy as np


class Rule(NamedTuple):
    nodes: list[float]
    """Values of α. The last is 1, whose gradient one row gives for all layers."""
    weights: list[list[float]]
    """Three rows: the estimate of the mean, then the integrand's quadratic and cubic parts."""


def lobatto(steps: int) -> Rule:
    """Lobatto's rule for the uniform measure on {1..N}/N: exact to degree 5, and it sees both ends.

    The two other rows give zero on any straight line. One is even and one odd, so that neither a bump
    in the middle nor a wave that sums to nothing can hide from both.
    """
    grid = np.arange(1, steps + 1) / steps
    centre = float(grid.mean())
    offsets, end = grid - centre, 1 - centre
    inner = sqrt(np.average(offsets**2, weights=end**2 - offsets**2))
    weight = float(end**2 - np.mean(offsets**2)) / (2 * (end**2 - inner**2))
    ratio = inner / end
    return Rule(
        nodes=[1 / steps, centre - inner, centre + inner, 1.0],
        weights=[
            [0.5 - weight, weight, weight, 0.5 - weight],
            [0.25, -0.25, -0.25, 0.25],
            [part / (2 + 2 * ratio) for part in (-ratio, 1, -1, ratio)],
        ],
    )
