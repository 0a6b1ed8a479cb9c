"""For each answer: was the bridge absent, present and unused, or used? Needs no model."""

import numpy as np
import pandas as pd

from recallscope.twohop.bridge.tables import BRIDGE_DIAGNOSES

STATES = ("absent", "unused", "used", "unknown")
_LEAST = 0.1  # nats. Where the placebos do nothing at all, rounding must not pass for an effect


def readouts(lens: pd.DataFrame) -> pd.DataFrame:
    """`BRIDGE_LENS` with a row for each layer. `beyond_placebo` cancels what moves all tokens alike."""
    columns = ["bridge", "placebo", "second_placebo"]
    layers = lens[columns].map(len).max(axis=1).astype(int)
    long = lens.loc[lens.index.repeat(layers), ["model", "chain_id", "position"]]
    long["layer"] = long.groupby(level=0).cumcount()
    for name in columns:
        filled = (own if len(own) else np.full(n, np.nan) for own, n in zip(lens[name], layers, strict=True))
        long[name] = np.concatenate([[], *filled])
    differences = {"beyond_placebo": long.bridge - long.placebo, "null": long.second_placebo - long.placebo}
    return long.assign(**differences).reset_index(drop=True)


def diagnose(chains: pd.DataFrame, lens: pd.DataFrame) -> pd.DataFrame:
    """One model's `BRIDGE_DIAGNOSES`, from its `chain_effects` and `BRIDGE_LENS`."""
    table = chains.drop_duplicates("chain_id").set_index("chain_id")
    read = readouts(lens).join(table.half, on="chain_id")
    peaks = read.dropna(subset="beyond_placebo").groupby(["half", "position", "layer"]).beyond_placebo.mean()
    chosen = [(1 - half, *place) for half, *place in peaks.groupby(["half", "position"]).idxmax()]
    read = read[read.set_index(["half", "position", "layer"]).index.isin(chosen)]
    seen = read.groupby("chain_id")[["beyond_placebo", "null"]].max()
    done = chains.groupby("chain_id")[["bridge_alone", "placebo"]].max()
    table = table.assign(
        readout=seen.beyond_placebo,
        readout_needed=max(_LEAST, seen["null"].quantile(0.95)),
        effect=done.bridge_alone,
        effect_needed=max(_LEAST, done.placebo.quantile(0.95)),
    )
    tests = table.readout <= table.readout_needed, table.effect <= table.effect_needed
    table["state"] = np.select([table.readout.isna(), *tests], ["unknown", "absent", "unused"], "used")
    return table.reset_index().sort_values("right", kind="stable")[list(BRIDGE_DIAGNOSES.columns)]
