"""All that is measured with a model and its autoencoders, as the rows of tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pandas as pd

from recallscope.commonsense.features.autoencoders import Autoencoder, load_autoencoder
from recallscope.commonsense.features.corpus import Sequences
from recallscope.commonsense.features.firings import Firings
from recallscope.commonsense.features.quality import Survey, fill_cache, spliced_losses
from recallscope.model.model import Model
from recallscope.tables.schema import Row
from recallscope.tables.store import Store


@dataclass
class CorpusRows:
    census: list[Row] = field(default_factory=list)
    reconstructions: list[Row] = field(default_factory=list)
    latents: list[Row] = field(default_factory=list)
    triggers: list[Row] = field(default_factory=list)


def load_autoencoders(
    pins: pd.DataFrame, model: Model, position: str | None = None
) -> Iterator[tuple[Autoencoder, list[str]]]:
    """Each autoencoder with the positions that it reads; or those that read one position, with that."""
    for pin in pins.to_dict("records"):
        if positions := [each for each in pin["positions"] if position in (None, each)]:
            yield load_autoencoder(pin, model), positions


def measure_on_corpus(
    coders: Sequence[Autoencoder],
    pins: pd.DataFrame,
    texts: tuple[Sequences, Sequences],
    active: Sequence[Row],
    contexts: int,
    top_tokens: int,
    loss_tokens: int,
    store: Store,
) -> CorpusRows:
    """`texts` are the training and the held-out sequences. The latents in `active` get their evidence."""
    training, held_out = texts
    fill_cache(texts, [coder.place for coder in coders])
    rows = CorpusRows()
    for coder, pin in zip(coders, pins.to_dict("records"), strict=True):
        keys = {"model": pin["model"], "layer": coder.layer}
        tokens = dict(sorted((row["latent"], row["tokens"]) for row in active if row["layer"] == coder.layer))
        firings = Firings(training.model, tokens, contexts, top_tokens)
        survey = Survey(coder, training, held_out, firings)
        rows.census.append(keys | {"origin": pin["origin"]} | survey.census())
        both = zip(
            survey.reconstructions(), spliced_losses(survey, held_out, loss_tokens, store), strict=True
        )
        rows.reconstructions += [keys | variance | loss for variance, loss in both]
        activating = firings.words()
        rows.triggers += [
            keys | {"latent": latent, "activating": each} for latent, each in activating.items()
        ]
        rows.latents += [
            keys
            | {"latent": latent, "promoted": tokens[latent], "activating": activating.get(latent, [])}
            | {"contexts": passages, "frequency": survey.frequency(latent)}
            for latent, passages in firings.passages().items()
        ]
    return rows
