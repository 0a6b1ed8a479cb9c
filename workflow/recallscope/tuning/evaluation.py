"""Answers and lens curves on held-out items, the same for a model before and after tuning."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from recallscope.commonsense.answers import answer_items, fitting
from recallscope.commonsense.items import Item, items_of, seeded_items
from recallscope.commonsense.passages import Anchors, align
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.tables import POSITIONS
from recallscope.commonsense.tracing.lens import item_lens
from recallscope.commonsense.words import words
from recallscope.methods.grading.own import OwnGrades
from recallscope.tables.schema import only
from recallscope.tables.store import Stores

log = logging.getLogger(__name__)


def evaluation_items(
    items: pd.DataFrame, trained_on: str | None, count: int | None, seed: int
) -> dict[str, list[Item]]:
    """Each data set's `dev` items, less any that the training split of `trained_on` repeats."""
    training = items[(items["dataset"] == trained_on) & (items["split"] == "train")]
    seen, chosen = set(map(_wording, items_of(training))), {}
    for dataset, own in items.groupby("dataset", sort=False):
        drawn = seeded_items(own, "dev", count, seed)
        chosen[dataset] = [item for item in drawn if _wording(item) not in seen]
        if repeated := len(drawn) - len(chosen[dataset]):
            log.warning(
                "%d dev items of %s are training items of %s too, and are left out",
                repeated,
                dataset,
                trained_on,
            )
    return chosen


def answers(
    few_shots: Mapping[str, FewShot],
    items: Mapping[str, Sequence[Item]],
    rationale_tokens: int,
    stores: Stores,
    grades: OwnGrades | None = None,
) -> list[dict[str, Any]]:
    """The store is the commonsense study's, so no item is answered twice by one model."""
    rows = []
    for dataset, own in items.items():
        store = stores("commonsense_answers", *few_shots[dataset].scope)
        short_enough = list(fitting(few_shots[dataset], own, rationale_tokens))
        for row in answer_items(few_shots[dataset], short_enough, rationale_tokens, store, grades):
            rows.append({"dataset": dataset} | only(row, "item_id", "reply", "cut_off", "outcome"))
    return rows


def lens_curves(
    few_shot: FewShot, anchors: pd.DataFrame, held_out: Sequence[Item], count: int, stores: Stores
) -> list[dict[str, Any]]:
    """The lens on the first `count` held-out items that have anchors."""
    usable = anchors[anchors["failure"].isna() & anchors["item_id"].isin([item.item_id for item in held_out])]
    rows = [
        row for row in usable.to_dict("records") if not isinstance(align(few_shot, Anchors.of(row)), str)
    ][:count]
    curves = stores("tuning_lens", *few_shot.scope).complete(
        rows,
        lambda batch: [item_lens(few_shot, row, POSITIONS) for row in batch],
        16,
        "Lens curves",
        key=Anchors.of,
    )
    return [
        {"item_id": row["item_id"]} | only(curve, "position", "stream", "tokens", "probability")
        for row, own in zip(rows, curves, strict=True)
        for curve in own
    ]


def _wording(item: Item) -> tuple[str, ...]:
    """Equal for items that differ only in case, punctuation or the order of their options."""
    texts = [
        " ".join(word.text.casefold() for word in words(text)) for text in (item.question, *item.options)
    ]
    return texts[0], *sorted(texts[1:])
