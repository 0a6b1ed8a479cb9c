"""The data set in numbers."""

import pandas as pd

from recallscope.twohop.data.tables import PAIR_IDS, PAIRS


def pair_table(chains: pd.DataFrame, candidates: pd.DataFrame, candidate_facts: pd.DataFrame) -> pd.DataFrame:
    """Every relation pair that has candidates, the largest first."""
    facts = candidate_facts.set_index("fact_id")
    offered = pd.DataFrame(
        {
            f"relation{hop}{suffix}": candidates[f"fact{hop}_id"].map(facts[f"relation{suffix}"])
            for hop in (1, 2)
            for suffix in ("", "_id")
        }
    )
    pairs = offered.groupby(PAIR_IDS).agg(
        relation1=("relation1", "first"), relation2=("relation2", "first"), candidates=("relation1", "size")
    )
    taken = chains.groupby(PAIR_IDS).agg(
        chains=("chain_id", "size"), bridges=("bridge_id", "nunique"), answers=("answer_id", "nunique")
    )
    table = pairs.join(taken.reindex(pairs.index, fill_value=0)).reset_index()
    return PAIRS.frame(table.sort_values(["chains", "candidates"], ascending=False, kind="stable"))
