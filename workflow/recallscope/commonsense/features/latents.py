"""The most active latents at an item's anchors, and the tokens that they promote."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import torch

from recallscope.commonsense.features.autoencoders import Autoencoder
from recallscope.model.hook_points import promotion
from recallscope.model.model import Model, common_length
from recallscope.model.traces import capture, compute_prefix
from recallscope.tables.schema import Row
from recallscope.tables.store import Store

_ITEMS_BETWEEN_SAVES = 32
_SPELLINGS = 16  # candidates for each token that is kept


@dataclass(frozen=True)
class AnchoredPrompt:
    """One item under one prompt."""

    dataset: str
    item_id: str
    prompting: str
    tokens: Sequence[int]
    positions: Mapping[str, int]


def active_latents(
    model: Model,
    coders: Sequence[tuple[Autoencoder, Sequence[str]]],
    readings: Sequence[AnchoredPrompt],
    top_latents: int,
    top_tokens: int,
    store: Store,
) -> list[Row]:
    """Rows of `ACTIVE_LATENTS`, less the model. Each autoencoder comes with the positions that it reads."""
    groups: dict[tuple[str, str], list[AnchoredPrompt]] = {}
    for reading in readings:
        if any(position in reading.positions for _, positions in coders for position in positions):
            groups.setdefault((reading.dataset, reading.prompting), []).append(reading)
    rows = [row for group in groups.values() for row in _read_group(model, coders, group, top_latents, store)]
    for coder, _ in coders:
        own = [row for row in rows if row["layer"] == coder.layer]
        tokens = promoted_tokens(model, coder, sorted({row["latent"] for row in own}), top_tokens)
        for row in own:
            row["tokens"] = tokens[row["latent"]]
    return rows


@torch.no_grad()
def promoted_tokens(model: Model, coder: Autoencoder, latents: list[int], count: int) -> dict[int, list[str]]:
    """Tokens that differ only in case or in the spaces around them count once."""
    tokens, known = {}, min(model.vocabulary, len(model.tokenizer))
    for start in range(0, len(latents), model.logit_rows):
        some = latents[start : start + model.logit_rows]
        scores = promotion(model, coder.place, coder.directions[some])[:, :known]
        for latent, best in zip(
            some, scores.topk(min(count * _SPELLINGS, known)).indices.tolist(), strict=True
        ):
            distinct: dict[str, str] = {}
            for text in (printable(model.decode([token])) for token in best):
                distinct.setdefault(text.casefold(), text)
            tokens[latent] = list(distinct.values())[:count]
    return tokens


def printable(token: str) -> str:
    return token.strip() or repr(token)


def with_activating_tokens(active: Iterable[Row], triggers: Iterable[Row]) -> list[Row]:
    """The same rows, where each latent is shown by what it fires on. `triggers` are rows of `TRIGGERS`."""
    tokens = {(row["layer"], row["latent"]): list(row["activating"]) for row in triggers}
    return [row | {"tokens": tokens.get((row["layer"], row["latent"]), [])} for row in active]


@torch.no_grad()
def _read_group(
    model: Model,
    coders: Sequence[tuple[Autoencoder, Sequence[str]]],
    readings: Sequence[AnchoredPrompt],
    top: int,
    store: Store,
) -> list[Row]:
    """The readings share their worked examples, which are computed once."""
    scope = [top, [(coder.revision, coder.place, list(positions)) for coder, positions in coders]]
    shared = readings[0].tokens[: common_length([reading.tokens for reading in readings])]
    prefix = None

    def compute(some: list[AnchoredPrompt]) -> list[list[Row]]:
        nonlocal prefix
        prefix = compute_prefix(model, shared) if prefix is None else prefix
        captures = capture(
            model,
            [reading.tokens for reading in some],
            [list(reading.positions.values()) for reading in some],
            {coder.site for coder, _ in coders},
            layers=[coder.layer for coder, _ in coders],
            prefix=prefix,
        )
        return [
            [
                {"position": position, "layer": coder.layer} | row
                for index, (coder, positions) in enumerate(coders)
                for position, vector in zip(reading.positions, seen[coder.site][index], strict=True)
                if position in positions
                for row in _most_active(coder, vector.float(), top)
            ]
            for reading, seen in zip(some, captures, strict=True)
        ]

    what = f"Latents of {readings[0].dataset}, {readings[0].prompting}"
    found = store.complete(
        readings, compute, _ITEMS_BETWEEN_SAVES, what, key=lambda each: (scope, each.tokens, each.positions)
    )
    return [
        {"dataset": reading.dataset, "item_id": reading.item_id, "prompting": reading.prompting} | row
        for reading, rows in zip(readings, found, strict=True)
        for row in rows
    ]


def _most_active(coder: Autoencoder, vector: torch.Tensor, top: int) -> list[Row]:
    active, made = coder(vector[None])
    error = float((vector - made[0]).square().sum() / vector.square().sum())
    values, latents = active[0].topk(min(top, coder.latents))
    return [
        {"latent": latent, "rank": rank, "activation": value, "error": error}
        for rank, (latent, value) in enumerate(zip(latents.tolist(), values.tolist(), strict=True), 1)
        if value > 0
    ]
