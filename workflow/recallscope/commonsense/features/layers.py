"""Which layers get an autoencoder."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from recallscope.errors import RecallscopeError

_LENS_TOKENS = {"concept": ["predicted", "general"], "attribute": ["predicted"], "response": ["right"]}


def given_layers(layers: Sequence[int], positions: Sequence[str], depth: int) -> dict[int, list[str]]:
    """Every position is read at every layer that the user names."""
    if max(layers) >= depth:
        raise RecallscopeError(f"features.layers names layer {max(layers)}; the model has 0 to {depth - 1}.")
    return {layer: list(positions) for layer in sorted(layers)}


def peak_layers(lens: pd.DataFrame, positions: Sequence[str], peaks: int) -> dict[int, list[str]]:
    """The positions to read at each layer: the highest local maxima of the mean lens on the MLP output."""
    chosen: dict[int, list[str]] = {}
    for position in positions:
        rows = lens[(lens["position"] == position) & (lens["stream"] == "mlp")]
        curves = rows.loc[rows["tokens"].isin(_LENS_TOKENS[position]), "probability"].dropna()
        if curves.empty:
            continue
        curve = np.nanmean(np.stack(curves), axis=0)
        padded = np.pad(curve, 1, constant_values=-np.inf)
        maxima = np.flatnonzero((curve > padded[:-2]) & (curve >= padded[2:]) & (curve > 0))
        for layer in sorted(maxima, key=lambda each: -curve[each])[:peaks]:
            chosen.setdefault(int(layer), []).append(position)
    if not chosen:
        raise RecallscopeError("No item was traced, so the lens has no peak. Name layers in features.layers.")
    return dict(sorted(chosen.items()))
