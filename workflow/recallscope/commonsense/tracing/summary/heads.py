"""The components that path patching finds, and the checks on them."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import rankdata

from recallscope.commonsense.data.tables import YES_NO
from recallscope.commonsense.tables import POSITIONS
from recallscope.commonsense.tracing.summary.run import MODES, TracingRun, column_means
from recallscope.report.statistics import Estimate, bootstrap, mean, rate, rate_difference
from recallscope.tables.schema import Rows

HeadScores = NDArray[np.float64]


def components(run: TracingRun) -> Rows:
    rows = []
    for position, mode, component in product(POSITIONS, MODES, ("head", "mlp")):
        scores = run.matrix("patching", f"{component}s", position=position, mode=mode)
        estimates, key = column_means(scores), run.key_heads(position)
        ranks = pd.Series([estimate.value for estimate in estimates]).rank(method="first")
        for index, estimate in enumerate(estimates):
            place = run.place(index) if component == "head" else {"layer": index, "head": None}
            rows.append(
                {"position": position, "mode": mode, "component": component, **place, "rank": ranks[index]}
                | {"key": component == "head" and index in key, **estimate.columns("score")}
            )
    return rows


def stability(run: TracingRun, top: int) -> Rows:
    rows = []
    measures: dict[str, tuple[Callable[[HeadScores, HeadScores], HeadScores], int]] = {
        "spearman": (_spearman, -1),
        "overlap": (partial(_overlap, top=min(top, run.layers * run.heads)), 0),
    }
    for position, mode, (measure, (compare, floor)) in product(POSITIONS, MODES, measures.items()):
        first, second = (
            run.matrix("patching", "heads", position=position, mode=mode, half=half).to_numpy()
            for half in ("choose", "measure")
        )
        estimate = _between_halves(first, second, compare, run.seed).within(floor, 1)
        rows.append({"position": position, "mode": mode, "measure": measure, **estimate.columns()})
    return rows


def _between_halves(
    first: HeadScores, second: HeadScores, compare: Callable[[HeadScores, HeadScores], HeadScores], seed: int
) -> Estimate:
    """Ranks do not change with scale, so sums stand for means, and each item adds zeros to the other half."""
    if not (len(first) and len(second)):
        return Estimate()
    both = np.block([[first, np.zeros_like(first)], [np.zeros_like(second), second]])

    def statistic(*sums: HeadScores) -> HeadScores:
        one, other = np.split(np.array(sums), 2)
        return np.where(one.any(axis=0) & other.any(axis=0), compare(one, other), np.nan)

    estimate = bootstrap(statistic, np.arange(len(both)), *both.T, seed=seed)
    if min(len(first), len(second)) < 2:  # a half of one item never varies
        return Estimate(estimate.value, n=estimate.n, clusters=estimate.clusters)
    return estimate


def _spearman(first: HeadScores, second: HeadScores) -> HeadScores:
    one, other = (rankdata(scores, axis=0) - (len(scores) + 1) / 2 for scores in (first, second))
    return np.asarray((one * other).sum(axis=0) / np.sqrt((one**2).sum(axis=0) * (other**2).sum(axis=0)))


def _overlap(first: HeadScores, second: HeadScores, top: int) -> HeadScores:
    one, other = (scores.argsort(axis=0).argsort(axis=0) < top for scores in (first, second))
    return np.asarray((one & other).sum(axis=0) / top)


def knockout(run: TracingRun) -> Rows:
    rows = []
    for position, measure in product(POSITIONS, ("logit_change", "probability_change", "flipped")):
        key, random = (
            run.rows("knockouts", position=position, heads=heads)
            .astype({measure: float})
            .groupby("item_id")[measure]
            .mean()
            for heads in ("key", "random")
        )
        for heads, values in {"key": key, "random": random, "difference": key - random}.items():
            estimator = mean if measure != "flipped" else rate_difference if heads == "difference" else rate
            estimate = estimator(values, values.index, seed=run.seed)
            rows.append({"position": position, "measure": measure, "heads": heads, **estimate.columns()})
    return rows


def attention(run: TracingRun) -> Rows:
    rows = []
    for position in POSITIONS:
        key, seen = run.key_heads(position), run.rows("attention", position=position)
        for source in seen.loc[seen["source"] != "last_sentence", "source"].unique():  # which is no role
            weights = run.matrix("attention", "weights", position=position, source=source)[key]
            estimates = column_means(weights.reindex(seen["item_id"].unique(), fill_value=0.0))
            rows += [
                {"position": position, **run.place(index), "rank": rank, "source": source}
                | estimate.columns("attention")
                for rank, (index, estimate) in enumerate(zip(key, estimates, strict=True), 1)
            ]
    return rows


def projections(run: TracingRun, threshold: float) -> Rows:
    judged = run.rows("related_tokens").set_index("item_id")
    answers = run.rows("answers").set_index("item_id")["answer"]
    rows = []
    for head in run.rows("key_heads").drop(columns=["model", "dataset"]).to_dict("records"):
        tokens = run.rows("head_views", **head).set_index("item_id")["top_tokens"]
        said = answers[tokens.index]
        split = [answer for answer in YES_NO if head["position"] == "response" and (said == answer).any()]
        for answer in ("any", *split):
            own = tokens if answer == "any" else tokens[said == answer]
            summary = _projection(own, judged["related"], threshold, run.seed)
            rows.append(head | {"answer": answer, "made_by": next(iter(judged["made_by"]), None)} | summary)
    return rows


def _projection(tokens: pd.Series, related: pd.Series, threshold: float, seed: int) -> dict[str, Any]:
    shares = pd.Series(
        {
            item_id: np.mean([token.strip() in set(related[item_id]) for token in top])
            for item_id, top in tokens.items()
            if related.get(item_id) is not None
        },
        dtype=float,
    )
    estimate, example = rate(shares, shares.index, seed=seed), shares.idxmax() if len(shares) else None
    counts = Counter(token for top in tokens for token in top)
    return {
        "common_tokens": [token for token, _ in counts.most_common(max(map(len, tokens), default=0))],
        "example": example,
        "example_tokens": [] if example is None else list(tokens[example]),
        "carries_attributes": estimate.value > threshold if estimate.n else None,
        **estimate.columns("related"),
    }
