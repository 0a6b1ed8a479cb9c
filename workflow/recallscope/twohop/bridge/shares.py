"""Each chain's effects side by side. Needs no model."""

from typing import get_args

import pandas as pd

from recallscope.config.bridge import PatchSite

SITES: tuple[PatchSite, ...] = get_args(PatchSite)
PATHS = ("bridge", "answer", "bridge_alone", "placebo")
KEYS = ["model", "chain_id"]


def chain_effects(cohort: pd.DataFrame, replies: pd.DataFrame, effects: pd.DataFrame) -> pd.DataFrame:
    """A row for each chain and site, with a column for each path."""
    wide = effects.pivot(index=[*KEYS, "site", "total"], columns="path", values="effect")
    wide = wide.reindex(columns=PATHS).astype(float).reset_index()
    chains = cohort.drop(columns=["bridge", "answer", "placebo"]).merge(replies)
    return wide.assign(beyond_placebo=wide.bridge_alone - wide.placebo).merge(chains, on=KEYS)
