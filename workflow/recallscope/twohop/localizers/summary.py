"""How the localizers compare, on real facts and on planted ones."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from recallscope.config.localizers import PAPERS_LOCALIZER
from recallscope.report.groups import each_group, where
from recallscope.report.statistics import Estimate, bootstrap, mean, rate, rate_difference
from recallscope.twohop.design import RowStream
from recallscope.twohop.localizers.neighbours import KINDS

_MEANS = ("margin_gain", "neurons", "layer", "seconds", "cpu_seconds")


def compare_localizers(
    trials: pd.DataFrame, rankings: pd.DataFrame, facts: pd.DataFrame, sizes: Sequence[int], seed: int
) -> RowStream:
    """The rows of `LOCALIZERS`. Every measure has one value for each fact, or none."""
    objects = facts.set_index("fact_id").object_id
    for model in rankings.model.unique():
        for size in sorted(sizes):
            by_fact = {
                name: _by_fact(where(trials, model=model, localizer=name, size=size), ranked, size)
                for name, ranked in where(rankings, model=model).groupby("localizer", sort=False)
            }
            for name, values in by_fact.items():
                if name != PAPERS_LOCALIZER and PAPERS_LOCALIZER in by_fact:
                    values["margin_gain"] = values.margin - by_fact[PAPERS_LOCALIZER].margin
                for measure in values:
                    estimate = _estimator(measure)(values[measure], objects[values.index], seed=seed)
                    yield {
                        "model": model,
                        "localizer": name,
                        "size": size,
                        "measure": measure,
                    } | estimate.columns()


def _estimator(measure: str) -> Callable[..., Estimate]:
    return mean if measure in _MEANS else rate_difference if measure == "margin" else rate


def _by_fact(trials: pd.DataFrame, rankings: pd.DataFrame, size: int) -> pd.DataFrame:
    flipped = trials.assign(flipped=trials.right == (trials.action == "enhance"))

    def share(asked: Sequence[str], action: str = "suppress", neurons: str = "own") -> pd.Series:
        rows = where(flipped[flipped.asked.isin(asked)], action=action, neurons=neurons)
        return rows.groupby("fact_id").flipped.mean()

    values, hops = {}, ["hop1", "hop2"]
    for suffix, neurons in [("", "own"), ("_matched", "matched")]:
        values[f"held_out{suffix}"] = share(["held_out"], neurons=neurons)
        values[f"two_hop{suffix}"] = share(hops, neurons=neurons)
        values[f"repaired{suffix}"] = share(hops, "enhance", neurons)
    values |= {asked: share([asked]) for asked in (*hops, *KINDS)} | {"others": share(list(KINDS))}
    ranked = rankings.set_index("fact_id")
    values |= {
        "margin": values["held_out"] - values["others"],
        "collapsed": where(trials, neurons="own").groupby("fact_id").collapsed.mean(),
        "agreement": ranked.overlaps.map(lambda curve: curve[size - 1] if len(curve) else np.nan),
        "neurons": ranked.layers.map(lambda layers: len(layers[:size])),
        "layer": ranked.layers.map(lambda layers: layers[:size].mean() if len(layers) else np.nan),
    }
    return pd.DataFrame(values, ranked.index).join(ranked[["seconds", "cpu_seconds"]]).astype(float)


def _plantings(table: pd.DataFrame) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    return each_group(table, model=table.model.unique(), share=sorted(table.share.unique()))


def planted_recall(plantings: pd.DataFrame, seed: int) -> RowStream:
    for key, rows in _plantings(plantings):
        recalls = rows.groupby(["subject", "answer", "localizer"]).recall.mean().unstack()
        facts = np.arange(len(recalls))
        for name in rows.localizer.unique():
            found = {"recall": mean(recalls[name], facts, seed=seed).within(0, 1)}
            if name != PAPERS_LOCALIZER and PAPERS_LOCALIZER in recalls:
                ratio = bootstrap(np.divide, facts, recalls[name], recalls[PAPERS_LOCALIZER], seed=seed)
                found["ratio"] = ratio.within(0, np.inf)
            for measure, estimate in found.items():
                yield key | {"localizer": name, "measure": measure} | estimate.columns()


def planted_checks(plantings: pd.DataFrame, seed: int) -> RowStream:
    for key, rows in _plantings(where(plantings, localizer="chance")):
        for measure in ("learnt", "held_out", "stranger"):
            yield key | {"measure": measure} | rate(rows[measure], np.arange(len(rows)), seed=seed).columns()
