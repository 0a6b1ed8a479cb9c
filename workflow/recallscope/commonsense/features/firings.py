"""Where in the corpus latents fire: their strongest words and passages."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from torch import Tensor

from recallscope.commonsense.features.latents import printable
from recallscope.model.model import Model

_BEFORE, _AFTER = 12, 4


class Firings:
    """Keeps the strongest words of every latent, and the strongest passages of the `watched` ones."""

    def __init__(self, model: Model, watched: Collection[int], passages: int, words: int) -> None:
        self._model, self._watched, self._passages, self._words = model, list(watched), passages, words
        self._sequences: list[list[int]] = []
        self._by_word: Any = None
        self._by_passage: list[pd.DataFrame] = []

    def add(self, sequences: NDArray[np.int32], active: Tensor) -> None:
        """`active` is sparse, [tokens, latents], over all tokens of the sequences but their first."""
        active = active.coalesce().cpu()
        rows, latents = active.indices().numpy()
        sequence, position = np.divmod(rows, sequences.shape[1] - 1)
        columns = {"latent": latents, "strength": active.values().numpy(), "position": position + 1}
        words = pd.Series([word for each in sequences.tolist() for word in self._words_of(each)[1:]])
        columns |= {"word": words.array[rows], "spelling": words.str.casefold().array[rows]}
        firings = pd.DataFrame(columns | {"sequence": sequence + len(self._sequences)})
        self._sequences += sequences.tolist()
        self._by_word = _strongest(pd.concat([self._by_word, firings]), "spelling", self._words)
        watched = firings[firings["latent"].isin(self._watched)]
        self._by_passage.append(_strongest(watched, "sequence", self._passages))

    def words(self) -> dict[int, list[str]]:
        return dict(self._by_word.groupby("latent")["word"].agg(list).items())

    def passages(self) -> dict[int, list[str]]:
        """One from a sequence at most."""
        found: dict[int, list[str]] = {latent: [] for latent in self._watched}
        for row in _strongest(pd.concat(self._by_passage), "sequence", self._passages).itertuples():
            tokens, decode = self._sequences[row.sequence], self._model.decode
            before, (token, *after) = tokens[: row.position][-_BEFORE:], tokens[row.position :][: _AFTER + 1]
            found[row.latent].append(f"{decode(before)}«{decode([token], before)}»{decode(after, [token])}")
        return found

    def _words_of(self, tokens: list[int]) -> list[str]:
        """The whole word that each token is a piece of."""
        words: list[list[str]] = []
        for piece in self._model.token_texts(tokens):
            if words and words[-1][-1][-1:].isalnum() and piece[:1].isalnum():
                words[-1].append(piece)
            else:
                words.append([piece])
        return [printable("".join(word)) for word in words for _ in word]


def _strongest(firings: pd.DataFrame, distinct: str, most: int) -> pd.DataFrame:
    """Each latent's strongest firings that differ in one column, strongest first."""
    ranked = firings.sort_values("strength", ascending=False, kind="stable", ignore_index=True)
    return ranked.drop_duplicates(["latent", distinct]).groupby("latent").head(most)
