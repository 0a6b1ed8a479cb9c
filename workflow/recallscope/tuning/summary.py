"""Accuracy before and after tuning (the commonsense paper's Tables 1 and 7 to 10), and what tuning cost.

Every comparison is paired by item. An item's outcome is its mean over a method's seeds, and the variance
between the seeds' own results is added to that between items.
"""

from collections.abc import Callable, Iterator, Mapping
from math import hypot
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from recallscope.commonsense.replies import CUE
from recallscope.methods.collapse import has_collapsed
from recallscope.report.statistics import Estimate, mean, over_seeds, rate, rate_difference
from recallscope.tuning.tables import OUT_OF_DOMAIN, SSFT, SSFT_DIFFERENCES, SSFT_LENS, SSFT_LENS_ITEMS

Outcomes: TypeAlias = pd.DataFrame
"""A row for each data set and item, a column for each seed. Missing where an item does not count."""


def accuracy_table(base: pd.DataFrame, tuned: pd.DataFrame, costs: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The rows of `SSFT`, from the answers of the base models and of the tuned ones."""
    parameters = costs.groupby(["model", "trained_on", "method"])["parameters"].mean().round()
    rows = []
    for (model, trained_on), methods in _by_method(base, tuned):
        for method, answers in methods.items():
            measures: dict[str, tuple[Outcomes, Callable[..., Estimate]]] = {
                "accuracy": (_outcomes(answers, "right"), rate),
                **{kind: (_outcomes(answers, kind), rate) for kind in ("unparsable", "collapsed", "cut_off")},
            }
            if method != "base":
                changes = _differences(answers, methods["base"])
                measures |= {"change": (changes["all"], rate_difference)}
                measures |= {"change_parsed": (changes["parsed"], rate_difference)}
            run = {
                "model": model,
                "trained_on": trained_on,
                "method": method,
                "parameters": 0 if method == "base" else int(parameters[model, trained_on, method]),
                "seeds": answers["seed"].nunique(),
            }
            for measure, (outcomes, estimator) in measures.items():
                for place in _places(outcomes, trained_on, estimator, seed):
                    rows.append(run | {"measure": measure} | place)
    return SSFT.frame(rows)


def differences_table(base: pd.DataFrame, tuned: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The rows of `SSFT_DIFFERENCES`: `ssft` minus each other method."""
    rows = []
    for (model, trained_on), methods in _by_method(base, tuned):
        if (ssft := methods.pop("ssft", None)) is None:
            continue
        for against, answers in methods.items():
            for items, outcomes in _differences(ssft, answers).items():
                for place in _places(outcomes, trained_on, rate_difference, seed):
                    if place.pop("evaluated_on") in (trained_on, OUT_OF_DOMAIN):
                        keys = {"model": model, "trained_on": trained_on, "against": against, "items": items}
                        rows.append(keys | place)
    return SSFT_DIFFERENCES.frame(rows)


def lens_table(base: pd.DataFrame, tuned: pd.DataFrame, seed: int) -> pd.DataFrame:
    """The rows of `SSFT_LENS`."""
    curve = ["model", "trained_on", "position", "stream", "tokens"]
    rows = []
    for keys, both in pd.concat([base.assign(method="base", seed=0), tuned]).groupby(curve, sort=False):
        methods = {
            method: pd.DataFrame(own["probability"].to_list(), index=[own["item_id"], own["seed"]])
            for method, own in both.groupby("method", sort=False)
        }
        for method, values in methods.items():
            measures = {"probability": (values, (0, 1))}
            if method != "base":
                before = methods["base"].droplevel("seed").reindex(values.index.get_level_values("item_id"))
                measures["change"] = (values - before.to_numpy(), (-1, 1))
            for measure, (by_layer, bounds) in measures.items():
                by_seed = by_layer.groupby("seed").mean()
                for layer, column in by_layer.groupby("item_id").mean().items():
                    estimate = mean(column.to_numpy(), np.arange(len(column)), seed=seed)
                    estimate = over_seeds(estimate, by_seed[layer], bounds)
                    place = {"method": method, "layer": layer, "measure": measure}
                    rows.append(dict(zip(curve, keys, strict=True)) | place | estimate.columns())
    return SSFT_LENS.frame(rows)


def lens_items_table(attributes: pd.DataFrame) -> pd.DataFrame:
    """The rows of `SSFT_LENS_ITEMS`."""
    kinds = attributes.groupby(["model", "trained_on", "text", "position", "source", "failure"], dropna=False)
    return SSFT_LENS_ITEMS.frame(kinds["read"].agg(count="size", read="sum").reset_index())


def _by_method(base: pd.DataFrame, tuned: pd.DataFrame) -> Iterator[tuple[Any, dict[str, pd.DataFrame]]]:
    base, tuned = _with_kinds(base), _with_kinds(tuned)
    for (model, trained_on), answers in tuned.groupby(["model", "trained_on"], sort=False):
        # The base model answered some items that are not held out from this training set.
        before = base.merge(answers[["model", "dataset", "item_id"]].drop_duplicates()).assign(seed=0)
        yield (model, trained_on), {"base": before, **dict(iter(answers.groupby("method", sort=False)))}


def _with_kinds(answers: pd.DataFrame) -> pd.DataFrame:
    """A loop that guesses rightly has the outcome `right`. Leaving out only the others would favour loops."""
    kinds = {kind: answers["outcome"] == kind for kind in ("right", "unparsable", "collapsed")}
    parts = {reply: reply.rpartition(CUE) for reply in answers.loc[kinds["right"], "reply"].unique()}
    loops = [reply for reply, (rationale, _, said) in parts.items() if has_collapsed(said[:-1], rationale)]
    kinds["collapsed"] |= answers["reply"].isin(loops)
    return answers.assign(**kinds, parsed=~(kinds["unparsable"] | kinds["collapsed"]))


def _outcomes(answers: pd.DataFrame, column: str) -> Outcomes:
    return answers.pivot(index=["dataset", "item_id"], columns="seed", values=column).astype("float64")


def _differences(first: pd.DataFrame, second: pd.DataFrame) -> Mapping[str, Outcomes]:
    """Paired differences in being right: on all items, and on those whose answer both sides made parsable."""

    def paired(column: str) -> tuple[Outcomes, Outcomes]:
        own, other = _outcomes(first, column), _outcomes(second, column)
        # The base model has one run, which is paired with every seed.
        return own, other.reindex(columns=own.columns, method="ffill").reindex(own.index)

    right, right_other = paired("right")
    parsed, parsed_other = paired("parsed")
    difference = right - right_other
    return {"all": difference, "parsed": difference.where(parsed * parsed_other == 1)}


def _places(
    outcomes: Outcomes, trained_on: str, estimator: Callable[..., Estimate], seed: int
) -> Iterator[dict[str, Any]]:
    """The columns for each data set, and for the mean of those that were not trained on."""
    bounds = (0 if estimator is rate else -1, 1)
    outside = []
    for dataset, own in outcomes.groupby("dataset"):
        estimate = estimator(own.mean(axis=1).to_numpy(), np.arange(len(own)), seed=seed)
        domain = "in" if dataset == trained_on else "out"
        yield {"evaluated_on": dataset, "domain": domain, **_over_seeds(estimate, own.mean(), bounds)}
        if domain == "out":
            outside.append((estimate, own.mean()))
    by_seed = pd.DataFrame([means for _, means in outside], dtype="float64").mean(skipna=False)
    overall = _equal_mean([estimate for estimate, _ in outside])
    yield {"evaluated_on": OUT_OF_DOMAIN, "domain": "out", **_over_seeds(overall, by_seed, bounds)}


def _equal_mean(parts: list[Estimate]) -> Estimate:
    """The mean of independent estimates. Each data set counts alike whatever its size, as in the paper."""
    if len(parts) == 1:
        return parts[0]
    if not parts or not all(part.n for part in parts):
        return Estimate()
    value, count = float(np.mean([part.value for part in parts])), len(parts)
    return Estimate(
        value,
        low=value - hypot(*(part.value - part.low for part in parts)) / count,
        high=value + hypot(*(part.high - part.value for part in parts)) / count,
        error=hypot(*(part.error for part in parts)) / count,
        n=sum(part.n for part in parts),
        clusters=sum(part.clusters for part in parts),
    )


def _over_seeds(estimate: Estimate, by_seed: pd.Series, bounds: tuple[int, int]) -> dict[str, Any]:
    return over_seeds(estimate, by_seed, bounds).columns() | {"seed_spread": float(by_seed.std())}
