"""The last-position engine: gradients of a token's probability when one layer's neurons are scaled.

Scaling at one position cannot affect an earlier position or a lower layer. So:

1. One clean pass keeps every key and value, and `resid_mid`, the neurons and the down projection's output at
   the picked positions (`LastPositions`).
2. Each (pick, layer, α) is one row of one token. The down projection is linear, so the row starts from the
   clean `resid_mid` plus the clean output times α (`_scaled`).
3. A walk up the layers takes each row in as it passes the row's own layer (`_forward`). A row attends to the
   clean keys before its position, and to its own (`_Earlier`).
4. The last residual gives each target's probability, and its slope (`_read_out`).
5. One backward pass gives every row's gradient at its own down projection (`_walk`). At α = 1 all layers'
   rows are the same, so one serves them all.
6. The caller sums these over α. One product with the down projection's weight then turns the sum into a
   score for each neuron (`neuron_scores`).
"""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import torch
from torch import Tensor

from recallscope.model.anatomy import weight_of
from recallscope.model.attention import KeysValues, PackedRows, Prefix, Scoring
from recallscope.model.batching import in_batches
from recallscope.model.linear import linear
from recallscope.model.model import Model
from recallscope.model.traces import run_with_cache, shared_prefix


class Scaling(NamedTuple):
    """Layer `layer`'s neurons times `alpha`, at one of the picked positions."""

    pick: int
    layer: int
    alpha: float


class LastPositions:
    """A clean pass over some sequences. A pick is (sequence, position, the token to be scored there)."""

    @torch.no_grad()
    def __init__(
        self,
        model: Model,
        sequences: Sequence[Sequence[int]],
        picks: Sequence[tuple[int, int, int]],
        prefix: Prefix | None = None,
    ) -> None:
        self.model = model
        self._sequence, self._position, self._target = torch.tensor(picks).T
        most = int(self._position.min()) if prefix or len(sequences) > 1 else 0
        self._prefix = shared_prefix(model, sequences, most, prefix)
        self._rows = rows = PackedRows([tokens[len(self._prefix) :] for tokens in sequences], self._prefix)
        self._written: dict[int, KeysValues] = {}
        rows.written = self._written
        packed = rows.starts[self._sequence] + self._position - len(self._prefix)
        places = product(range(model.layers), ["resid_mid", "neurons", "down"])
        self._clean = run_with_cache(model, rows, places, packed)

    def __len__(self) -> int:
        return len(self._target)

    def activations(self, pick: int) -> Tensor:
        return torch.stack([self._clean[i, "neurons"][pick].float().cpu() for i in range(self.model.layers)])

    def neuron_scores(self, gradients: Tensor) -> Tensor:
        """Each neuron's value times its gradient, from [layers, picks, ..., width] at the down projection."""
        scores = []
        for index, layer in enumerate(self.model.anatomy.layers):
            values = self._clean[index, "neurons"].float()
            by_neuron = linear(gradients[index].to(values.device), weight_of(layer.down).T.float())
            values = values.view(len(values), *[1] * (by_neuron.ndim - 2), -1)
            scores.append((by_neuron * values).to(self.model.device))
        return torch.stack(scores)

    def gradients(self, scalings: Sequence[Scaling]) -> tuple[Tensor, Tensor]:
        """The gradient at the scaled down projection's output, [scalings, width], and the probabilities.

        Give the scalings by pick.
        """
        model = self.model
        keys = len(self._prefix) + 4 * int(self._rows.lengths.max())
        per_layer = model.dtype.itemsize * (3 * model.neurons + 8 * model.width) + 4 * model.heads * keys
        parts = in_batches(
            model,
            scalings,
            lambda scaling: per_layer * (1 if scaling.alpha == 1 else model.layers - scaling.layer),
            lambda batch: [self._walk(batch)],
        )
        gradients, probabilities = zip(*parts, strict=True)
        return torch.cat(gradients), torch.cat(probabilities)

    def probabilities(self, scalings: Sequence[Scaling]) -> Tensor:
        with torch.no_grad():
            return self._read_out(*self._forward(scalings))[1][self._order(scalings).argsort()]

    @torch.enable_grad()
    def _walk(self, scalings: Sequence[Scaling]) -> tuple[Tensor, Tensor]:
        # At α = 1 one row serves every layer.
        served_by = [scaling._replace(layer=0) if scaling.alpha == 1 else scaling for scaling in scalings]
        rows = sorted(dict.fromkeys(served_by), key=lambda row: row.layer)
        place = {row: index for index, row in enumerate(rows)}
        streams: list[Tensor] = []
        final, picks = self._forward(rows, streams)
        slope, probabilities = self._read_out(final, picks)
        layers, counts = torch.tensor([scaling.layer for scaling in scalings]).unique(return_counts=True)
        by_stream = torch.autograd.grad(final, [streams[index] for index in layers.tolist()], slope)

        order, device = self._order(scalings), self.model.device
        row = torch.tensor([place[served] for served in served_by]).to(device)
        pick, alpha = self._columns(scalings)
        parts = (column.to(device).split(counts.tolist()) for column in (row[order], pick, alpha))
        gradients = []
        for index, gradient, own, *scaled in zip(layers.tolist(), by_stream, *parts, strict=True):
            down = self._scaled(index, *scaled).requires_grad_()
            added = self.model.anatomy.layers[index].added_by_mlp(down)
            gradients.append(torch.autograd.grad(added, down, gradient[own.to(gradient.device)])[0])
        return torch.cat([g.float().to(device) for g in gradients])[order.argsort()], probabilities[row]

    def _scaled(self, index: int, picks: Tensor, alpha: Tensor) -> Tensor:
        """A layer's down projection, with the neurons at these picks times α."""
        clean, down = self._clean[index, "down"], self.model.anatomy.layers[index].down
        # The bias is not a neuron's doing, so it is not scaled.
        bias: Any = 0 if down.bias is None else down.bias
        scaled: Tensor = bias + alpha.to(clean.device)[:, None] * (clean[picks.to(clean.device)] - bias)
        return scaled.to(self.model.dtype)

    def _columns(self, scalings: Sequence[Scaling]) -> tuple[Tensor, Tensor]:
        """The picks and the α, in the order of the layers."""
        order, (picks, _, alphas) = self._order(scalings), zip(*scalings, strict=True)
        return torch.tensor(picks)[order], torch.tensor(alphas)[order]

    @staticmethod
    def _order(scalings: Sequence[Scaling]) -> Tensor:
        return torch.tensor([scaling.layer for scaling in scalings]).argsort(stable=True)

    def _forward(
        self, scalings: Sequence[Scaling], streams: list[Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        """The rows' last residual and their picks, by layer. `streams` gains the residual after each."""
        model, (pick, alpha) = self.model, self._columns(scalings)
        alpha = alpha.to(model.device)
        joining = torch.tensor([scaling.layer for scaling in scalings]).bincount(minlength=model.layers)
        memory = _Earlier(self._rows, self._written, self._sequence[pick], self._position[pick])
        picks, positions = pick.to(model.device), self._position[pick][None].to(model.device)
        stream = torch.empty(0, model.width, dtype=model.dtype, device=model.device)
        rotations = model.anatomy.rotations(stream, positions)
        for index, (layer, count) in enumerate(zip(model.anatomy.layers, joining.tolist(), strict=True)):
            if present := len(stream):
                stream = layer.run(stream, memory, rotations[index])
            if count:
                new = slice(present, present + count)
                down = self._scaled(index, picks[new], alpha[new]).requires_grad_()
                middle = self._clean[index, "resid_mid"][picks[new].to(down.device)]
                joined = middle + layer.added_by_mlp(down)
                stream = torch.cat([stream.to(joined.device), joined])
            if streams is not None:
                streams.append(stream)
        return stream, pick

    def _read_out(self, final: Tensor, pick: Tensor) -> tuple[Tensor, Tensor]:
        """The targets' probabilities and their slope in the last residual, a few rows at a time."""
        slopes, probabilities = [], []
        size = self.model.logit_rows
        for part, targets in zip(
            final.split(size), self._target[pick].to(final.device).split(size), strict=True
        ):
            stream = part.detach().requires_grad_()
            logits = self.model.unembed(stream)
            # dp/dlogits = p · (onehot − softmax), written out to spare two arrays of the vocabulary's size.
            change = logits.detach().softmax(-1)
            places = targets[:, None].to(change.device)
            chosen = change.gather(1, places)
            probabilities.append(chosen[:, 0].to(self.model.device))
            if torch.is_grad_enabled():
                change.scatter_(1, places, 0)
                change.scatter_(1, places, -change.sum(1, keepdim=True))  # 1 − p, exact where p is near 1
                (slope,) = torch.autograd.grad(logits, stream, change)
                slopes.append(slope * -chosen.to(slope))
        return torch.cat(slopes) if slopes else final, torch.cat(probabilities)


class _Earlier:
    """Attention for single-token rows: to the clean keys before each row's position, and to its own."""

    def __init__(
        self, clean: PackedRows, written: dict[int, KeysValues], sequence: Tensor, position: Tensor
    ) -> None:
        first, last = int(sequence.min()), int(sequence.max())
        self._span = slice(int(clean.starts[first]), int(clean.ends[last]))
        self._prefix, self._written = clean.prefix, written
        before = position[:, None] - clean.positions[self._span]
        visible = (clean.row[self._span] == sequence[:, None]) & (before > 0)
        to_prefix = position[:, None] - torch.arange(len(clean.prefix))
        self._distance = torch.cat([to_prefix, before.where(visible, -1), torch.zeros_like(before[:, :1])], 1)
        self._masks: dict[tuple[torch.device, int | None], Tensor] = {}

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring) -> Tensor:
        keys, values = (part[self._span].transpose(0, 1) for part in self._written[layer])
        if self._prefix:
            keys = torch.cat([self._prefix.layers[layer][0], keys], 1)
            values = torch.cat([self._prefix.layers[layer][1], values], 1)
        if (place := (query.device, scoring.window)) not in self._masks:
            self._masks[place] = scoring.blocked(self._distance)[:, None].to(query.device)
        rows, groups = len(query), key.shape[1]
        queries = (query.float() * scoring.scaling).unflatten(1, (groups, -1)).transpose(0, 1).contiguous()
        key, value = key.transpose(0, 1)[:, :, None], value.transpose(0, 1)[:, :, None]
        to_earlier = (queries.flatten(1, 2) @ keys.float().mT).unflatten(1, (rows, -1))
        scores = torch.cat([to_earlier, (queries * key).sum(-1, keepdim=True)], -1)
        weights = scoring.weights(scores, self._masks[place][:rows]).to(query.dtype)
        earlier, own = weights.split([keys.shape[1], 1], -1)
        mixed: Tensor = (earlier.flatten(1, 2) @ values).unflatten(1, (rows, -1)) + own * value
        return mixed.transpose(0, 1).flatten(1, 2)
