"""What localization found."""

import numpy as np
import pandas as pd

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
    return sets.map(lambda own: (np.sign(own - (layers - 1) / 2).mean() + 1) / 2 if len(own) else np.nan)


def neuron_layers(neurons: pd.DataFrame, facts: pd.DataFrame, pins: pd.DataFrame, seed: int) -> RowStream:
    for pin in pins.itertuples():
        every = neurons[neurons.model == pin.model]
        own = every[every.layers.map(len) > 0].merge(facts)
        for layer in range(pin.layers):
            share = mean([np.mean(layers == layer) for layers in own.layers], own.object_id, seed=seed)
            left_out = pd.Series([layer in layers for layers in every.left_out], dtype=float).mean()
            yield {"model": pin.model, "layer": layer, "left_out": left_out} | share.within(0, 1).columns(
                "rate"
            )


def neuron_shares(neurons: pd.DataFrame) -> pd.DataFrame:
    single = neurons.explode(["layers", "neurons"]).rename(columns={"layers": "layer", "neurons": "neuron"})
    counts = single.groupby(["model", "layer", "neuron"]).size().rename("facts").reset_index()
    counts["share"] = counts.facts / counts.model.map(neurons.model.value_counts()).astype(float)
    return counts.sort_values(["model", "facts"], ascending=[True, False], kind="stable")
