"""How good an autoencoder is on held-out text."""

import logging
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from recallscope.commonsense.features.autoencoders import Autoencoder
from recallscope.commonsense.features.corpus import Sequences
from recallscope.commonsense.features.firings import Firings
from recallscope.errors import RecallscopeError
from recallscope.model.attention import PackedRows
from recallscope.model.batching import in_batches, pass_bytes
from recallscope.model.model import Model
from recallscope.model.sites import Place
from recallscope.model.traces import Hook, run
from recallscope.progress import Progress
from recallscope.tables.schema import Row
from recallscope.tables.store import Store

_SEQUENCES_BETWEEN_SAVES = 16
log = logging.getLogger(__name__)


class Survey:
    """One autoencoder's pass over the training sample and the held-out text."""

    def __init__(
        self, coder: Autoencoder, training: Sequences, held_out: Sequences, firings: Firings
    ) -> None:
        self.coder, self._held_out, self._firings = coder, held_out, firings
        self._fires = {
            text: coder.directions.new_zeros(coder.latents).long() for text in (training, held_out)
        }
        self.sample_tokens = len(training.sample) * (training.length - 1)
        self.held_out_tokens = len(held_out) * (held_out.length - 1)
        self.mean, self._covariance = self._read_sample(training)
        self._held_out_mean, self._errors, self._active = self._read_held_out()
        usual = round(int(self._active.sum()) / self.held_out_tokens)
        self.components = min(coder.k or usual, len(self.mean))
        self._all_fires = self._fires[training] + self._fires[held_out]

    def census(self) -> Row:
        """The measured columns of `CENSUS`."""
        return {
            "site": self.coder.site,
            "latents": self.coder.latents,
            "components": self.components,
            "sample_tokens": self.sample_tokens,
            "held_out_tokens": self.held_out_tokens,
            "dead": int((self._all_fires == 0).sum()),
            "silent_held_out": int((self._fires[self._held_out] == 0).sum()),
        }

    def reconstructions(self) -> list[Row]:
        """The columns of `RECONSTRUCTIONS` that concern variance, for each held-out sequence."""
        text = self._held_out
        axes = torch.linalg.eigh(self._covariance).eigenvectors.flip(1)[:, : self.components]
        variance: list[float] = []
        pca: list[float] = []
        for chunk in text.chunks(range(len(text))):
            values = text.activations(chunk, [self.coder.place])[0].double()
            variance += (values - self._held_out_mean).square().sum((1, 2)).tolist()
            centred = values - self.mean
            pca += (centred - centred @ axes @ axes.T).square().sum((1, 2)).tolist()
        ours, theirs = float(self._errors.sum()) / sum(variance), sum(pca) / sum(variance)
        log.log(
            logging.INFO if ours < theirs else logging.WARNING,
            f"Layer {self.coder.layer}: the autoencoder leaves {ours:.1%} of the held-out variance "
            f"unexplained, and {self.components} principal components leave {theirs:.1%}.",
        )
        columns = {"variance": variance, "pca_error": pca}
        columns |= {"error": self._errors.tolist(), "active": self._active.tolist()}
        return [
            {"sequence": index, "tokens": text.length - 1}
            | {key: each[index] for key, each in columns.items()}
            for index in range(len(text))
        ]

    def frequency(self, latent: int) -> float:
        return int(self._all_fires[latent]) / (self.sample_tokens + self.held_out_tokens)

    def _read_sample(self, training: Sequences) -> tuple[Tensor, Tensor]:
        """The activations' mean and covariance."""
        total: Tensor | int = 0
        products: Tensor | int = 0
        for values, _, _ in self._read(training, training.sample):
            values = values.flatten(0, 1).double()
            total, products = values.sum(0) + total, values.T @ values + products
        mean = torch.as_tensor(total) / self.sample_tokens
        return mean, products / self.sample_tokens - torch.outer(mean, mean)

    def _read_held_out(self) -> tuple[Tensor, Tensor, Tensor]:
        """The activations' mean, and each sequence's squared error and active latents."""
        totals, errors, counts = [], [], []
        for values, error, count in self._read(self._held_out, range(len(self._held_out))):
            totals.append(values.double().sum((0, 1)))
            errors.append(error)
            counts.append(count)
        return torch.stack(totals).sum(0) / self.held_out_tokens, torch.cat(errors), torch.cat(counts)

    def _read(self, text: Sequences, sequences: range) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Each chunk's activations, and for each of its sequences the squared error and active latents."""
        for chunk in text.chunks(sequences):
            values = text.activations(chunk, [self.coder.place])[0].float()
            errors, counts, seen = [], [], []
            for rows in values.flatten(0, 1).split(self.coder.rows_at_once):
                active, made = self.coder(rows)
                self._fires[text] += active.count_nonzero(0)
                errors.append((rows - made).double().square().sum(1))
                counts.append(active.count_nonzero(1))
                seen.append(active.to_sparse())
            error, count = (torch.cat(each).view(len(chunk), -1).sum(1) for each in (errors, counts))
            if not error.isfinite().all():
                raise RecallscopeError(f"The autoencoder of layer {self.coder.layer} gives no finite output.")
            # Held-out text may hold the traced items, whose own words must not describe their latents.
            if text is not self._held_out:
                self._firings.add(text.tokens(chunk), torch.cat(seen))
            yield values, error, count


def fill_cache(texts: Sequence[Sequences], places: Sequence[Place]) -> None:
    """One pass through the model for all autoencoders, where each survey would make its own."""
    chunks = [(text, chunk) for text in texts for chunk in text.chunks(text.sample)]
    progress = Progress("Chunks of the corpus", len(chunks))
    for text, chunk in chunks:
        text.activations(chunk, places)
        progress.advance()


def spliced_losses(survey: Survey, text: Sequences, tokens: int, store: Store) -> list[Row]:
    """The loss columns of `RECONSTRUCTIONS`, for each held-out sequence."""
    coder, model = survey.coder, text.model
    sequences = text.tokens(range(min(len(text), max(1, tokens // text.length)))).tolist()

    def measured(what: str, scope: object, replace: Hook | None) -> Iterator[float]:
        return store.complete(
            sequences,
            lambda some: losses(model, some, coder.place, replace),
            _SEQUENCES_BETWEEN_SAVES,
            f"Layer {coder.layer}, {what}",
            key=lambda sequence: (scope, sequence),
        )

    columns = {
        "loss": measured("loss", None, None),
        "spliced_loss": measured("spliced loss", [coder.revision, coder.place], coder.reconstruct),
        "ablated_loss": measured("ablated loss", [survey.mean.tolist(), coder.place], survey.mean.expand_as),
    }
    # The sequences beyond `tokens` have no losses.
    return [{name: next(values, None) for name, values in columns.items()} for _ in range(len(text))]


@torch.no_grad()
def losses(model: Model, sequences: list[list[int]], place: Place, replace: Hook | None) -> list[float]:
    """Each sequence's mean loss. First tokens keep their activations, and their predictions are left out."""
    length = len(sequences[0])

    def measure(batch: list[list[int]]) -> list[float]:
        rows = PackedRows(batch)

        def splice(values: Tensor) -> Tensor:
            spliced, later = values.clone(), (rows.step > 0).to(values.device)
            spliced[later] = replace(values[later]).to(values)  # type: ignore[misc,union-attr]
            return spliced

        states = run(model, rows, {place: splice} if replace else None).unflatten(0, (len(batch), length))
        predicting = states[:, 1:-1].flatten(0, 1).split(model.logit_rows)
        following = rows.tokens.view(len(batch), length)[:, 2:].flatten().split(model.logit_rows)
        each = []
        for some, targets in zip(predicting, following, strict=True):
            logits = model.logits(some)
            each.append(functional.cross_entropy(logits, targets.to(logits.device), reduction="none"))
        return torch.cat(each).view(len(batch), -1).mean(1).tolist()

    return in_batches(model, sequences, lambda _: pass_bytes(model, length, length), measure)
