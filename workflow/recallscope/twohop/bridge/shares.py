"""Each chain's effects side by side, and their shares of the total. Needs no model."""

import numpy as np
import pandas as pd

from recallscope.report.statistics import Estimate, bootstrap, mean

PATHS = ("bridge", "answer", "bridge_alone", "placebo")
KEYS = ["model", "chain_id"]


def chain_effects(cohort: pd.DataFrame, replies: pd.DataFrame, effects: pd.DataFrame) -> pd.DataFrame:
    """A row for each chain and site, with a column for each path."""
    wide = effects.pivot(index=[*KEYS, "site", "total"], columns="path", values="effect")
    wide = wide.reindex(columns=PATHS).astype(float).reset_index()
    chains = cohort.drop(columns=["bridge", "answer", "placebo"]).merge(replies)
    return wide.assign(beyond_placebo=wide.bridge_alone - wide.placebo).merge(chains, on=KEYS)


def share_of_total(rows: pd.DataFrame, column: str, seed: int) -> Estimate:
    """A ratio has no bounded interval while its denominator may be 0."""
    part, whole, bridges = rows[column].to_numpy(float), rows.total.to_numpy(float), rows.bridge_id
    found = bootstrap(np.divide, bridges, part, whole, seed=seed)
    clear = mean(np.where(np.isnan(part), np.nan, whole), bridges, seed=seed).low > 0
    return found if clear else Estimate(found.value, n=found.n, clusters=found.clusters)
