"""From sparse attribution scores to each fact's knowledge neurons (Eq. 14). Needs no model."""

from collections import Counter
from itertools import combinations
from statistics import fmean
from typing import Any

import pandas as pd

from recallscope.config.twohop import Selection
from recallscope.methods.selection import Neuron, shared_neurons


def pairs(row: Any) -> tuple[Neuron, ...]:
    """The (layer, neuron) pairs of a table's row."""
    return tuple(zip(map(int, row.layers), map(int, row.neurons), strict=True))


def as_columns(neurons: list[Neuron]) -> dict[str, list[int]]:
    return {"layers": [layer for layer, _ in neurons], "neurons": [neuron for _, neuron in neurons]}


def kept_by_paraphrase(attributions: pd.DataFrame, threshold: float) -> dict[str, list[set[Neuron]]]:
    kept: dict[str, list[set[Neuron]]] = {fact_id: [] for fact_id in sorted(set(attributions.fact_id))}
    for row in attributions[~attributions.held_back].itertuples():
        scored = zip(pairs(row), row.scores, strict=True)
        kept[row.fact_id].append({neuron for neuron, score in scored if score > threshold * row.top})
    return kept


def select(attributions: pd.DataFrame, threshold: float, sharing: float) -> dict[str, list[Neuron]]:
    kept = kept_by_paraphrase(attributions, threshold)
    return {fact_id: shared_neurons(sets, sharing) for fact_id, sets in kept.items()}


def fact_shares(selected: dict[str, list[Neuron]]) -> dict[Neuron, float]:
    """The share of all facts that each neuron belongs to."""
    counts = Counter(neuron for neurons in selected.values() for neuron in neurons)
    return {neuron: count / len(selected) for neuron, count in counts.items()}


def is_unconverged(row: Any) -> bool:
    """Whether a paraphrase's top score lies in a layer whose completeness gap is over twice that score."""
    return len(row.scores) > 0 and bool(abs(row.gaps[row.layers[row.scores.argmax()]]) > 2 * row.top)


def knowledge_neurons(attributions: pd.DataFrame, settings: Selection) -> list[dict[str, Any]]:
    """The rows of `KNOWLEDGE_NEURONS`."""
    kept = kept_by_paraphrase(attributions, settings.threshold)
    selected = select(attributions, settings.threshold, settings.sharing)
    shares = fact_shares(selected)
    probability = attributions.groupby("fact_id").probability.mean()
    used = attributions[~attributions.held_back]
    unconverged = (
        pd.Series(map(is_unconverged, used.itertuples()), used.fact_id, float).groupby(level=0).mean()
    )
    rows = []
    for held in attributions[attributions.held_back].sort_values("fact_id").itertuples():
        overlaps = [len(a & b) / len(a | b) for a, b in combinations(kept[held.fact_id], 2) if a | b]
        rows.append(
            {
                "model": held.model,
                "fact_id": held.fact_id,
                **as_columns(selected[held.fact_id]),
                "shares": [shares[neuron] for neuron in selected[held.fact_id]],
                "paraphrases": len(kept[held.fact_id]),
                "overlap": fmean(overlaps) if overlaps else None,
                "probability": probability[held.fact_id],
                "unconverged": unconverged.get(held.fact_id),
                "left_out": getattr(held, "left_out", []),
                "baseline_question": held.question,
                "spelling": held.spelling,
            }
        )
    return rows


def password_neurons(attributions: pd.DataFrame, settings: Selection) -> list[dict[str, Any]]:
    """The rows of `PASSWORD_NEURONS`."""
    return [
        {"model": attributions.model.iloc[0], "password": password, **as_columns(neurons)}
        for password, neurons in select(attributions, settings.threshold, settings.sharing).items()
    ]
