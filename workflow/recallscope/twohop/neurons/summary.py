"""What localization found."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from recallscope.report.statistics import mean, rate
from recallscope.twohop.design import RowStream


def localization(neurons: pd.DataFrame, facts: pd.DataFrame, pins: pd.DataFrame, seed: int) -> RowStream:
    for pin in pins.itertuples():
        own = neurons[neurons.model == pin.model].merge(facts[["fact_id", "object_id"]])
        sizes = own.layers.map(len)
        measures = {
            "neurons": sizes,
            "empty": sizes == 0,
            "overlap": own.overlap,
            "probability": own.probability,
            "unconverged": own.unconverged,
            "left_out": own.left_out.map(len) > 0,
            "upper_half": upper_share(own.layers, pin.layers),
            "share_of_facts": own.shares.map(np.sum) / sizes,
        }
        for measure, values in measures.items():
            estimate = (mean if measure == "neurons" else rate)(values, own.object_id, seed=seed)
            yield {"model": pin.model, "measure": measure, **estimate.columns()}


def upper_share(sets: pd.Series, layers: int) -> pd.Series:
    """Each set's share in the upper half. With an odd number of layers the middle one counts half."""
    sizes = np.array([len(own) for own in sets], int)
    sides = np.sign(np.concatenate([[], *sets]) - (layers - 1) / 2)
    sums = np.bincount(np.repeat(np.arange(len(sets)), sizes), sides, len(sets))
    return pd.Series((sums / np.where(sizes, sizes, np.nan) + 1) / 2, sets.index)


def neuron_layers(neurons: pd.DataFrame, facts: pd.DataFrame, pins: pd.DataFrame, seed: int) -> RowStream:
    for pin in pins.itertuples():
        every = neurons[neurons.model == pin.model]
        own = every[every.layers.map(len) > 0].merge(facts)
        counts, left_out = (_by_layer(sets, pin.layers) for sets in (own.layers, every.left_out))
        shares, clusters = (
            counts / counts.sum(axis=1, keepdims=True),
            pd.factorize(own.object_id, sort=True)[0],
        )
        for layer in range(pin.layers):
            share = mean(shares[:, layer], clusters, seed=seed).within(0, 1).columns("rate")
            yield {
                "model": pin.model,
                "layer": layer,
                "left_out": pd.Series(left_out[:, layer] > 0).mean(),
            } | share


def _by_layer(sets: pd.Series, layers: int) -> NDArray[np.intp]:
    """How often each set names each layer."""
    return np.reshape([np.bincount(np.asarray(own, int), minlength=layers) for own in sets], (-1, layers))


def neuron_shares(neurons: pd.DataFrame) -> pd.DataFrame:
    single = neurons.explode(["layers", "neurons"]).rename(columns={"layers": "layer", "neurons": "neuron"})
    counts = single.groupby(["model", "layer", "neuron"]).size().rename("facts").reset_index()
    counts["share"] = counts.facts / counts.model.map(neurons.model.value_counts()).astype(float)
    return counts.sort_values(["model", "facts"], ascending=[True, False], kind="stable")
