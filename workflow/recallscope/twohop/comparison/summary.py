"""Each model against each earlier one."""

from collections.abc import Sequence
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from recallscope.report.groups import where
from recallscope.report.statistics import mean, rate, rate_difference
from recallscope.twohop.breakdown.summary import MEASURES
from recallscope.twohop.data.tables import HOP_IDS
from recallscope.twohop.design import RowStream
from recallscope.twohop.filter.cohort import known_facts


def known_chains(chains: pd.DataFrame, knowledge: pd.DataFrame, known_share: float) -> pd.DataFrame:
    """A row for each model and each chain whose two facts were both put to it."""
    known = known_facts(knowledge, known_share).rename("known").reset_index()
    first, second = (
        chains[["chain_id", hop]].merge(known, left_on=hop, right_on="fact_id") for hop in HOP_IDS
    )
    both = first.merge(second, on=["model", "chain_id"])
    return both[["model", "chain_id"]].assign(prompting="no_cot", known=both.known_x & both.known_y)


def model_differences(
    models: Sequence[str], chains: pd.DataFrame, known: pd.DataFrame, measured: pd.DataFrame, seed: int
) -> RowStream:
    """`known` is from `known_chains`, and `measured` from `chain_measures`."""
    bridges = chains.set_index("chain_id").bridge_id
    cases = [(known, "no_cot", "known"), *product([measured], measured.prompting.unique(), MEASURES)]
    for (reference, model), (table, prompting, measure) in product(combinations(models, 2), cases):
        values = where(table, prompting=prompting).set_index("chain_id")
        own, theirs = (
            values[values.model == name][measure].astype(float).dropna() for name in (model, reference)
        )
        own, theirs = own.align(theirs, join="inner")
        estimator = mean if measure.endswith("ratio") else rate_difference
        yield {
            **{"model": model, "reference": reference, "prompting": prompting, "measure": measure},
            **{"model_mean": own.mean(), "reference_mean": theirs.mean()},
            **estimator(own - theirs, bridges[own.index], seed=seed).columns(),
        }


def neuron_overlap(pins: pd.DataFrame, neurons: pd.DataFrame, facts: pd.DataFrame, seed: int) -> RowStream:
    """Over the facts for which both models have neurons."""
    objects = facts.set_index("fact_id").object_id
    for reference, model in combinations(pins.itertuples(), 2):
        if (model.layers, model.neurons) != (reference.layers, reference.neurons):
            continue
        own, theirs = (_sets(where(neurons, model=pin.model)) for pin in (model, reference))
        shared = sorted(own.keys() & theirs.keys())
        clusters = pd.factorize(objects[shared], sort=True)[0]
        same, other = _jaccard([own[fact] for fact in shared], [theirs[fact] for fact in shared], clusters)
        for name, estimator, values in [
            ("same", rate, same),
            ("other", rate, other),
            ("gap", mean, same - other),
        ]:
            pair = {"model": model.model, "reference": reference.model, "facts": name}
            yield pair | estimator(values, clusters, seed=seed).columns()


def _sets(neurons: pd.DataFrame) -> dict[str, list[tuple[int, int]]]:
    found = {row.fact_id: list(zip(row.layers, row.neurons, strict=True)) for row in neurons.itertuples()}
    return {fact: pairs for fact, pairs in found.items() if pairs}


def _jaccard(
    firsts: list[list[tuple[int, int]]], seconds: list[list[tuple[int, int]]], clusters: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Of each first set with its own second one, and its mean over those of other clusters."""
    count, sets = len(firsts), [list(dict.fromkeys(each)) for each in (*firsts, *seconds)]
    sizes = np.array([len(each) for each in sets], int)
    columns, neurons = pd.factorize(pd.Series([neuron for each in sets for neuron in each], dtype=object))
    members = csr_array((np.ones(len(columns)), columns, np.r_[0, sizes.cumsum()]), (len(sets), len(neurons)))
    second, found = members[count:].T.tocsr(), np.zeros((2, count))
    for start in range(0, count, 256):  # all pairs at once would take gigabytes
        pairs = (members[start : min(start + 256, count)] @ second).tocoo()
        own, other = start + pairs.row, pairs.col
        jaccard = pairs.data / (sizes[own] + sizes[count + other] - pairs.data)
        found += [
            np.bincount(own, jaccard * each, count)
            for each in (own == other, clusters[own] != clusters[other])
        ]
    apart = count - np.bincount(clusters)[clusters]
    return np.array([found[0], found[1] / np.where(apart, apart, np.nan)])
