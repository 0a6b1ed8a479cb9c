"""The page's chains, from a job's inputs: the paper's cohort, and those that only the bridge study has."""

import pandas as pd

from recallscope.job import Job
from recallscope.report.page.packing import MOST_IN_FULL, Entry
from recallscope.tables.parquet import read_table
from recallscope.tables.schema import Table
from recallscope.twohop.bridge.explorer import BridgeTests
from recallscope.twohop.columns import BULKY
from recallscope.twohop.conflicts.tables import CONTEXT_ANSWERS
from recallscope.twohop.explorer import Chains
from recallscope.twohop.filter.tables import COHORT
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.neurons.tables import KNOWLEDGE_NEURONS
from recallscope.twohop.scores.tables import ANSWERS, GUESSES
from recallscope.twohop.shortcuts.tables import CLASSES

_BRIDGE = ("bridge_cohort", "bridge_replies", "bridge_effects", "bridge_cells")


def job_chains(job: Job, tau: float) -> list[Entry]:
    def read(name: str, table: Table, **wanted: float) -> pd.DataFrame:
        return job.read(name, BULKY, **wanted) if job.paths(name) else table.frame()

    if not job.paths("facts"):
        return []
    cohort = chains = read("cohort", COHORT)
    bridge = BridgeTests(*map(job.read, _BRIDGE)) if job.paths("bridge_cohort") else None
    if bridge:
        others = bridge.chains.merge(cohort[["model", "chain_id"]], how="left_anti").merge(job.read("chains"))
        chains = pd.concat([cohort, others], ignore_index=True)
    return Chains(
        chains,
        job.read("facts"),
        read("neurons", KNOWLEDGE_NEURONS),
        _replies(job.paths("chain_answers"), ANSWERS, cohort),
        _replies(job.paths("edited"), EDITED, cohort),
        read("classes", CLASSES, tau=tau),
        job.read("knowledge"),
        read("guesses", GUESSES),
        read("context_answers", CONTEXT_ANSWERS),
        bridge,
    ).entries()


def _replies(paths: list[str], table: Table, cohort: pd.DataFrame) -> pd.DataFrame:
    """With the bulky columns only for the chains that the page may hold in full."""
    if not paths:
        return table.frame()
    turns = cohort.groupby("model").cumcount().sort_values(kind="stable").index
    early = cohort.chain_id[turns[:MOST_IN_FULL]].unique()
    later = cohort.chain_id[~cohort.chain_id.isin(early)].unique()
    whole = read_table(*paths, where={"chain_id": early})
    if not len(later):
        return whole
    return pd.concat([whole, read_table(*paths, without=BULKY, where={"chain_id": later})], ignore_index=True)
