"""The final tables of sparse autoencoder features."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from recallscope.commonsense.features.tables import ALL_DATASETS, TOP_FEATURES
from recallscope.commonsense.tables import ITEM
from recallscope.report.groups import where
from recallscope.report.statistics import Estimate, bootstrap, mean, over_seeds, rate, rate_difference
from recallscope.tables.schema import Row, only

_LATENT = ["model", "layer", "latent"]


def quality(reconstructions: pd.DataFrame, census: pd.DataFrame, seed: int) -> Iterator[Row]:
    """Rows of `FEATURE_QUALITY`."""
    for each in census.to_dict("records"):
        rows = where(reconstructions, model=each["model"], layer=each["layer"])
        plain, spliced, ablated = rows["loss"], rows["spliced_loss"], rows["ablated_loss"]
        ratios = {
            "unexplained_variance": (rows["error"], rows["variance"]),
            "pca_unexplained_variance": (rows["pca_error"], rows["variance"]),
            "gain_over_pca": (rows["pca_error"] - rows["error"], rows["variance"]),
            "active_latents": (rows["active"], rows["tokens"]),
            "loss_recovered": (ablated - spliced, ablated - plain),
        }
        means = {"loss": plain, "spliced_loss": spliced, "ablated_loss": ablated}
        means["loss_increase"] = spliced - plain
        estimates = {
            key: bootstrap(np.divide, rows["sequence"], *two, seed=seed) for key, two in ratios.items()
        }
        estimates |= {key: mean(values, rows["sequence"], seed=seed) for key, values in means.items()}
        if not (ablated - plain).sum() > 0:  # there is nothing to recover
            estimates["loss_recovered"] = Estimate()
        read = each["sample_tokens"] + each["held_out_tokens"]
        estimates["dead_latents"] = Estimate(each["dead"] / each["latents"], n=read)
        silent = each["silent_held_out"] / each["latents"]
        estimates["silent_held_out"] = Estimate(silent, n=each["held_out_tokens"])
        keys = only(each, "model", "layer", "origin", "site", "latents", "components")
        yield from _rows(keys, "measure", estimates)


def top_features(active: pd.DataFrame, descriptions: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """The rows of `TOP_FEATURES`."""
    own = scores[scores["target"] != "general"].rename(columns={"target_text": "anchor"})
    described = where(active, prompting="cot").merge(descriptions, on=_LATENT)
    return described.merge(own, "left", [*ITEM, "position", "layer", "latent"])[list(TOP_FEATURES.columns)]


def relevance(
    scores: pd.DataFrame, models: Sequence[str], datasets: Sequence[str], seed: int
) -> Iterator[Row]:
    """Rows of `FEATURE_RELEVANCE`."""
    for model in models:
        for keys, rows in _by_dataset(scores, {"model": model}, datasets):
            items = _by_item(rows, "target", "relevance", ["concept", "predicted", "general", "response"])
            items["predicted_minus_general"] = items["predicted"] - items["general"]
            estimates = {key: mean(items[key], items.index, seed=seed) for key in items}
            yield from _rows(keys, "target", estimates)


def precision(
    verdicts: pd.DataFrame, models: Sequence[str], datasets: Sequence[str], seed: int
) -> Iterator[Row]:
    """Rows of `FEATURE_PRECISION`."""
    for model in models:
        for keys, rows in _by_dataset(verdicts, {"model": model}, datasets):
            items = _by_item(rows, "condition", "attributes", ["no_cot", "cot", "other_concept"])
            pairs = [("cot", "no_cot"), ("cot", "other_concept")]
            yield from _rows(keys, "measure", _rates(items, pairs, seed))


def tuned_precision(
    verdicts: pd.DataFrame,
    tuned: pd.DataFrame,
    runs: Sequence[Mapping[str, str]],
    datasets: Sequence[str],
    seed: int,
) -> Iterator[Row]:
    """Rows of `TUNED_FEATURE_PRECISION`. Each of `runs` has a model, a `trained_on` and a method."""
    untuned = where(verdicts, condition="cot").assign(condition="untuned")
    latent = [*ITEM, "layer", "latent"]
    same = pd.MultiIndex.from_frame(tuned[latent]).isin(pd.MultiIndex.from_frame(untuned[latent]))
    kept = tuned.assign(condition="same_latents", attributes=same)
    for run in runs:
        together = pd.concat(
            [untuned.assign(**{key: run[key] for key in run if key != "model"}), tuned, kept]
        )
        for keys, rows in _by_dataset(together, run, datasets):
            yield from _rows(keys, "measure", _tuned_rates(rows, seed))


def _tuned_rates(rows: pd.DataFrame, seed: int) -> dict[str, Estimate]:
    def rates(some: pd.DataFrame) -> dict[str, Estimate]:
        items = _by_item(some, "condition", "attributes", ["untuned", "tuned", "same_latents"])
        return _rates(items, [("tuned", "untuned")], seed)

    untuned = where(rows, condition="untuned")
    runs = [rates(pd.concat([untuned, own])) for _, own in rows.groupby("seed")]
    return {
        name: over_seeds(
            estimate,
            pd.Series([run[name].value for run in runs], dtype="float64"),
            (0 if estimate.is_rate else -1, 1),
        )
        for name, estimate in rates(rows).items()
    }


def _rates(items: pd.DataFrame, pairs: Sequence[tuple[str, str]], seed: int) -> dict[str, Estimate]:
    return {key: rate(items[key], items.index, seed=seed) for key in items} | {
        f"{first}_minus_{second}": rate_difference(items[first] - items[second], items.index, seed=seed)
        for first, second in pairs
    }


def _by_dataset(
    table: pd.DataFrame, keys: Mapping[str, str], datasets: Sequence[str]
) -> Iterator[tuple[Row, pd.DataFrame]]:
    rows = where(table, **keys)
    named = {**keys, "judge": next(iter(rows["judge"].dropna()), None)}
    for dataset in datasets:
        yield named | {"dataset": dataset}, where(rows, dataset=dataset)
    yield named | {"dataset": ALL_DATASETS}, rows


def _by_item(rows: pd.DataFrame, condition: str, value: str, conditions: Sequence[str]) -> pd.DataFrame:
    """An item a row and a condition a column, averaged over the judged latents and then over seeds."""
    item = ["dataset", "item_id", condition]
    numbers = rows.assign(value=rows[value].astype("float64"), seed=rows.get("seed", 0))
    of_seeds = numbers.groupby([*item, "seed"], dropna=False)["value"].mean()
    means = of_seeds.groupby(item).mean().unstack(condition)
    return means.reindex(columns=conditions).astype("float64").reset_index(drop=True)


def _rows(keys: Row, column: str, estimates: Mapping[str, Estimate]) -> list[Row]:
    return [keys | {column: name} | estimate.columns() for name, estimate in estimates.items()]
