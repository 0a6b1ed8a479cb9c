"""A corpus as sequences of one model's tokens, and the model's activations on them."""

import logging
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from recallscope.commonsense.features.documents import Documents, Part
from recallscope.commonsense.features.tensor_files import open_tensors, save_tensors
from recallscope.config.features import SAMPLE_TOKENS, Corpus
from recallscope.errors import RecallscopeError
from recallscope.keys import digest, random_stream
from recallscope.model.attention import PackedRows
from recallscope.model.batching import in_batches, pass_bytes
from recallscope.model.model import Model
from recallscope.model.sites import Place, stored_name
from recallscope.model.traces import run_with_cache
from recallscope.tables.files import atomic, check_format
from recallscope.tables.store import Store

FORMAT_VERSION = 1
_CHUNK_TOKENS = 4096
_DOCUMENTS_AT_ONCE = 512
log = logging.getLogger(__name__)


class Sequences:
    """One part of a corpus, in a seeded order. Documents follow each other on new lines."""

    def __init__(
        self, model: Model, documents: Documents, part: Part, settings: Corpus, seed: int, cache: Path
    ) -> None:
        self.model, self.length, self._cache = model, settings.sequence_tokens, cache
        model.check_length(self.length)
        most = max(1, getattr(settings, f"{part}_tokens") // self.length)
        name = documents.identity(Store(cache / "names"))
        path = cache / "tokens" / digest(model.identity, name, part, self.length, most)
        if not path.exists():
            _tokenize(model, documents.read(part), self.length, most, path)
        numbers = np.memmap(path, "<i4", "r")
        check_format(path, int(numbers[0]), FORMAT_VERSION)
        if len(numbers) != 2 + int(numbers[1]) * self.length:
            raise RecallscopeError(f"{path} is damaged. Delete it and run again.")
        if not numbers[1]:
            raise RecallscopeError(
                f"The corpus has less than one sequence of {part.replace('_', '-')} text. Give a larger "
                "features.corpus.file with one document a line (a tenth of them are held out)."
            )
        self._tokens = numbers[2:].reshape(-1, self.length)
        self._order = random_stream(seed, "corpus", part).permutation(len(self._tokens))
        self.identity = digest(path.name, seed)
        self.sample = range(min(len(self), max(1, SAMPLE_TOKENS // self.length)))
        log.info("%d sequences of %d tokens of %s text", len(self), self.length, part.replace("_", "-"))

    def __len__(self) -> int:
        return len(self._order)

    def tokens(self, sequences: Sequence[int]) -> NDArray[np.int32]:
        return np.asarray(self._tokens[self._order[list(sequences)]])

    def chunks(self, sequences: range) -> list[range]:
        size = max(1, _CHUNK_TOKENS // self.length)
        return [sequences[start : start + size] for start in range(0, len(sequences), size)]

    def activations(self, chunk: range, places: Sequence[Place]) -> list[Tensor]:
        """For each place, [sequences, length − 1, width]. First tokens, the attention sinks, are left out."""
        tokens = self.tokens(chunk).tolist()
        if chunk.start not in self.sample:
            return _compute(self.model, tokens, places)
        name = digest(self.model.identity, tokens)
        folder = self._cache / "activations"
        paths = {(layer, site): folder / f"{name}-{stored_name(site)}-{layer}" for layer, site in places}
        if missing := [place for place in places if not paths[place].exists()]:
            for place, values in zip(missing, _compute(self.model, tokens, missing), strict=True):
                save_tensors(paths[place], {"activations": values})
        found = []
        for place in places:
            with open_tensors(paths[place]) as file:
                found.append(file.get_tensor("activations").to(self.model.device))
        return found


@torch.no_grad()
def _compute(model: Model, sequences: list[list[int]], places: Sequence[Place]) -> list[Tensor]:
    """The pass ends at the highest place."""
    length = len(sequences[0])
    cost = pass_bytes(model, length, length)
    parts = in_batches(
        model, sequences, lambda _: cost, lambda batch: [run_with_cache(model, PackedRows(batch), places)]
    )
    whole = (torch.cat([part[place] for part in parts]).unflatten(0, (-1, length)) for place in places)
    return [values[:, 1:].contiguous().to(model.device) for values in whole]


def _tokenize(model: Model, documents: Iterator[str], length: int, most: int, path: Path) -> None:
    """Writes the format version, the number of sequences, and their tokens, all as 32-bit integers."""
    lead = model.encode("")  # the BOS, if the model has one
    step, count = length - len(lead), 0
    waiting = np.empty(0, "<i4")
    with atomic(path) as scratch, scratch.open("wb") as file:
        file.seek(8)
        while count < most and (some := [f"{text}\n" for text in islice(documents, _DOCUMENTS_AT_ONCE)]):
            encoded = model.tokenizer(
                some, add_special_tokens=False, split_special_tokens=True, verbose=False
            )
            waiting = np.concatenate([waiting, *(np.array(each, "<i4") for each in encoded["input_ids"])])
            whole = min(len(waiting) // step, most - count)
            bodies = waiting[: whole * step].reshape(whole, step)
            file.write(np.hstack([np.tile(np.array(lead, "<i4"), (whole, 1)), bodies]).tobytes())
            waiting, count = waiting[whole * step :], count + whole
        file.seek(0)
        file.write(np.array([FORMAT_VERSION, count], "<i4").tobytes())
