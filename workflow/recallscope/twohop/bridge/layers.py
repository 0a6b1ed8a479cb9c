"""Choosing the layers on one half of the bridges, to measure on the other."""

from itertools import combinations_with_replacement, pairwise

import numpy as np
import pandas as pd

from recallscope.keys import digest

_HARMLESS = 0.002  # of the total. A band that does nothing stays in, since other paths may run there


def halves(bridge_ids: pd.Series, seed: int) -> pd.Series:
    ordered = sorted(set(bridge_ids), key=lambda bridge: digest(seed, "half", bridge))
    return bridge_ids.map({bridge: place % 2 for place, bridge in enumerate(ordered)})


def bands(layers: int, count: int) -> list[range]:
    edges = np.linspace(0, layers, min(count, layers) + 1).round().astype(int).tolist()
    return [range(start, stop) for start, stop in pairwise(edges)]


def best_range(scan: pd.DataFrame) -> range | None:
    """The run of bands with the largest summed effect, from one site's `BRIDGE_SCAN` rows, if any."""
    gains = scan.effect + _HARMLESS * scan.total.abs()
    sums = gains.groupby([scan.first_layer, scan.last_layer]).sum()
    runs = combinations_with_replacement(range(len(sums)), 2)
    best = max(runs, key=lambda run: sums.iloc[run[0] : run[1] + 1].sum(), default=None)
    return None if best is None else range(int(sums.index[best[0]][0]), int(sums.index[best[1]][1]) + 1)
