"""The key heads: chosen on half of the items, then knocked out and read on the other half."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import torch

from recallscope.commonsense.passages import Anchors, Passage, align
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.tables import ITEM, POSITIONS
from recallscope.config.commonsense import KeyHeads
from recallscope.config.models import Mode
from recallscope.keys import random_stream
from recallscope.methods.random_heads import Head, matched_heads
from recallscope.model.model import Model
from recallscope.model.patching import CleanRun, head_outputs, knock_out, read
from recallscope.tables.schema import Rows, only
from recallscope.tables.store import Store


def choose_heads(
    patching: pd.DataFrame, concept_heads: pd.DataFrame, mode: Mode, count: int, heads_in_layer: int
) -> dict[str, list[Head]]:
    """The best heads, first to last, at each position that has any `choose` item."""
    patching = patching[patching["mode"] == mode]
    sources = {anchor: (patching[patching["position"] == anchor], 1) for anchor in POSITIONS}
    chosen = {}
    for position, (table, sign) in {"concept": (concept_heads, -1), **sources}.items():
        if scores := table.loc[table["half"] == "choose", "heads"].tolist():
            order = (sign * np.mean(scores, axis=0)).argsort(stable=True)[:count]
            chosen[position] = [divmod(int(index), heads_in_layer) for index in order]
    return chosen


def probe_heads(
    few_shot: FewShot,
    anchors: pd.DataFrame,
    traced: pd.DataFrame,
    chosen: Mapping[str, Sequence[Head]],
    settings: KeyHeads,
    seed: int,
    store: Store | None = None,
) -> tuple[Rows, Rows]:
    """The rows of `HEAD_VIEWS` and of `KNOCKOUTS`. Scope the store by `few_shot.scope`."""
    model = few_shot.model
    measuring = traced.loc[traced["half"] == "measure", "item_id"]
    rows = anchors[anchors["item_id"].isin(measuring)].to_dict("records")

    def probe(item: Anchors) -> tuple[Rows, Rows]:
        passage = align(few_shot, item)
        assert isinstance(passage, Passage), "it has been traced"
        reading = read(model, passage.tokens[:-1], passage.start - 1, few_shot.prefix)
        views, knockouts = [], []
        for name, heads in chosen.items():
            position = passage.lens_positions()[name]
            views += [
                {"position": name} | row for row in _views(model, passage, reading, position, heads, settings)
            ]
            if name != "concept":
                sets = _head_sets(model, heads, settings.random_sets, random_stream(seed, item.item_id, name))
                knockouts += [
                    {"position": name} | row for row in _knockouts(model, passage, reading, position, sets)
                ]
        return views, knockouts

    probed = (store or Store()).complete(
        [Anchors.of(row) for row in rows],
        lambda batch: map(probe, batch),
        1,
        "Items with key heads probed",
        key=lambda item: (item, chosen, settings, seed),
    )
    all_views, all_knockouts = [], []
    for row, (views, knockouts) in zip(rows, probed, strict=True):
        all_views += [only(row, *ITEM) | each for each in views]
        all_knockouts += [only(row, *ITEM) | each for each in knockouts]
    return all_views, all_knockouts


@torch.no_grad()
def _views(
    model: Model,
    passage: Passage,
    reading: CleanRun,
    position: int,
    heads: Sequence[Head],
    settings: KeyHeads,
) -> Rows:
    outputs, attention = head_outputs(model, reading.at(position)["heads"]), reading.attention(position)
    logits = model.unembed(torch.stack([outputs[head] for head in heads]))
    tops = logits[:, : len(model.tokenizer)].topk(settings.top_tokens).indices.tolist()
    return [
        {
            "layer": head[0],
            "head": head[1],
            "rank": rank,
            "attention": attention[head][passage.start :].tolist(),
        }
        | {"top_tokens": [model.decode([token], passage.tokens) for token in top]}
        for rank, (head, top) in enumerate(zip(heads, tops, strict=True), 1)
    ]


def _head_sets(model: Model, key: Sequence[Head], draws: int, random: np.random.Generator) -> torch.Tensor:
    """No head, the key heads, and then sets of as many others of the same layers."""
    sets = torch.zeros(2 + draws, model.layers, model.heads, dtype=torch.bool)
    for row, members in enumerate([key, *(matched_heads(key, model.heads, random) for _ in range(draws))], 1):
        for layer, head in members:
            sets[row, layer, head] = True
    return sets


def _knockouts(model: Model, passage: Passage, reading: CleanRun, position: int, sets: torch.Tensor) -> Rows:
    logits, target = knock_out(model, reading, position, sets), passage.tokens[position + 1]
    own, probabilities, predicted = logits[:, target], logits.softmax(-1)[:, target], logits.argmax(-1)
    return [
        {
            "heads": "key" if row == 1 else "random",
            "draw": row - 1,
            "logit_change": float((own[row] - own[0]) / own[0].abs()),
            "probability_change": float(probabilities[row] - probabilities[0]),
            "flipped": bool(predicted[row] != predicted[0]),
        }
        for row in range(1, len(sets))
    ]
