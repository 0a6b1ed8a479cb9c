"""The bridge study's own cohort: every chain that the model knows, each with a donor or a reason."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from recallscope.tables.schema import Rows
from recallscope.twohop.asking import Asker
from recallscope.twohop.bridge.donors import REASONS, DonorPool
from recallscope.twohop.bridge.tables import BRIDGE_COHORT, RESERVE_KNOWLEDGE
from recallscope.twohop.data.tables import PAIR_IDS
from recallscope.twohop.filter.cohort import facts_of
from recallscope.twohop.filter.knowledge import ask_facts
from recallscope.twohop.grader import Grader


class Reserve(NamedTuple):
    chains: pd.DataFrame
    facts: pd.DataFrame
    questions: pd.DataFrame


def pair_chains(
    asker: Asker,
    cohort: pd.DataFrame,
    chains: pd.DataFrame,
    facts: pd.DataFrame,
    knowledge: pd.DataFrame,
    reserve: Reserve,
    known: Callable[[pd.DataFrame, pd.DataFrame], pd.DataFrame],
    grader: Grader,
    seed: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`BRIDGE_COHORT` and `RESERVE_KNOWLEDGE`. `known(chains, knowledge)` applies the filter."""
    every = pd.concat([chains, reserve.chains], ignore_index=True)
    facts = pd.concat([facts, reserve.facts], ignore_index=True).drop_duplicates("fact_id")
    pool = DonorPool(every, known(chains, knowledge), facts, knowledge, seed)
    lonely = cohort.loc[[not any(pool.donors(row)) for row in cohort.itertuples()], PAIR_IDS]
    needed = facts_of(reserve.chains.merge(lonely.drop_duplicates()), reserve.facts)
    unasked = needed[~needed.fact_id.isin(knowledge.fact_id)]
    further = RESERVE_KNOWLEDGE.frame(ask_facts(asker, unasked, reserve.questions, grader))
    knowledge = pd.concat([knowledge, further], ignore_index=True)
    pool = DonorPool(every, known(every, knowledge), facts, knowledge, seed)
    return BRIDGE_COHORT.frame(pool.pair(asker, row) for row in cohort.itertuples()), further


def pairing_steps(model: str, paired: pd.DataFrame) -> Rows:
    left, steps = len(paired), []
    for reason in REASONS:
        removed = int((paired.left_out == reason).sum())
        left -= removed
        steps.append({"model": model, "step": reason, "removed": removed, "left": left})
    return steps
