"""Scaling and watching sets of MLP neurons, each row of a batch its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from recallscope.model.attention import PackedRows
from recallscope.model.sites import Place
from recallscope.model.traces import Hook

Neurons = tuple[tuple[int, int], ...]
"""(layer, neuron) pairs."""


@dataclass(frozen=True)
class Edit:
    """Multiplies neurons by `factor` at every position from `start` on (Eq. 6)."""

    neurons: Neurons
    factor: float
    start: int = 0


class NeuronTaps:
    """The edits and watched sets of a batch's rows, as hooks for each pass over them."""

    def __init__(self, edits: Sequence[Edit | None], watched: Sequence[Sequence[Neurons]]) -> None:
        scaled = {(*at, row, 0) for row, edit in enumerate(edits) if edit for at in edit.neurons}
        read = [
            (*at, row, n) for row, sets in enumerate(watched) for n, each in enumerate(sets) for at in each
        ]
        # Each is [(layer, neuron, row, set), entries], in the order of the layers.
        self._scaled, self._read = (
            torch.tensor(sorted(e), dtype=torch.long).view(-1, 4).T for e in (scaled, read)
        )
        self._factors = torch.tensor([float(edit.factor) if edit else 1.0 for edit in edits])
        self._starts = torch.tensor([edit.start if edit else 0 for edit in edits])
        self._sets = max(map(len, watched))

    def hooks(
        self, rows: PackedRows, alive: list[int], device: torch.device
    ) -> tuple[dict[Place, Hook], Tensor]:
        """The hooks for a pass over the rows `alive`, and the sums that they will fill.

        The sums are [2, packed tokens, sets]: of act(gate), and of the down projection's input.
        """
        lengths, starts = torch.zeros((2, len(self._factors)), dtype=torch.long)
        lengths[alive], starts[alive] = rows.lengths, rows.starts
        sums = torch.zeros(2, len(rows.tokens), self._sets, device=device)

        def at_each_token(entries: Tensor) -> tuple[Tensor, Tensor]:
            counts = lengths[entries[2]]
            entry = torch.repeat_interleave(counts)
            step = torch.arange(len(entry)) - (counts.cumsum(0) - counts)[entry]
            return starts[entries[2, entry]] + step, entries[:, entry]

        hooks: dict[Place, Hook] = {}
        token, (layers, neuron, _, number) = at_each_token(self._read)
        for layer, places in _by_layer(layers, device, token, neuron, number):
            hooks[layer, "gate"] = partial(_add, sums[0], places)
            hooks[layer, "neurons"] = partial(_add, sums[1], places)
        token, (layers, neuron, row, _) = at_each_token(self._scaled)
        factor = torch.where(rows.positions[token] >= self._starts[row], self._factors[row], 1.0)
        for layer, places in _by_layer(layers, device, token, neuron, factor):
            hooks[layer, "neurons"] = partial(_scale, hooks.get((layer, "neurons")), places)
        return hooks, sums


def _by_layer(layers: Tensor, device: torch.device, *columns: Tensor) -> list[tuple[int, tuple[Tensor, ...]]]:
    """Each layer's part of the columns. They reach the device in one copy, not in one for every layer."""
    present, counts = layers.unique_consecutive(return_counts=True)
    parts = zip(*(column.to(device).split(counts.tolist()) for column in columns), strict=True)
    return list(zip(present.tolist(), parts, strict=True))


def _add(sums: Tensor, places: tuple[Tensor, ...], value: Tensor) -> None:
    token, neuron, number = places
    picked = value[token.to(value.device), neuron.to(value.device)]
    sums.index_put_((token, number), picked.to(sums), accumulate=True)


def _scale(read_first: Hook | None, places: tuple[Tensor, ...], value: Tensor) -> Tensor:
    if read_first:
        read_first(value)
    token, neuron, factor = (part.to(value.device) for part in places)
    value[token, neuron] = (value[token, neuron].float() * factor).to(value.dtype)
    return value
