"""Scaling and watching sets of MLP neurons, each row of a batch its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import itemgetter

import torch
from torch import Tensor

from recallscope.model.attention import PackedRows, index_tensor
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
        scaled = [(row, *at) for row, edit in enumerate(edits) if edit for at in set(edit.neurons)]
        read = [
            (row, *at, n) for row, sets in enumerate(watched) for n, each in enumerate(sets) for at in each
        ]
        self._scaled, self._read = _columns(scaled, 3), _columns(read, 4)
        self._factors = torch.tensor([float(edit.factor) if edit else 1.0 for edit in edits])
        self._starts = torch.tensor([edit.start if edit else 0 for edit in edits])
        self._sets = max(map(len, watched))

    def hooks(
        self, rows: PackedRows, alive: list[int], device: torch.device
    ) -> tuple[dict[Place, Hook], Tensor]:
        """The hooks for a pass over the rows `alive`, and the sums that they will fill.

        The sums are [2, packed tokens, sets]: of act(gate), and of the down projection's input.
        """
        numbers = index_tensor(alive)
        lengths, starts = torch.zeros((2, len(self._factors)), dtype=torch.long)
        lengths[numbers], starts[numbers] = rows.lengths, rows.starts
        sums = torch.zeros(2, len(rows.tokens), self._sets, device=device)

        def at_each_token(row: Tensor, *columns: Tensor) -> list[Tensor]:
            """The packed token and the columns, with each entry once for every token of its row."""
            counts = lengths.index_select(0, row)
            entry = torch.repeat_interleave(counts)
            offsets = starts.index_select(0, row) + counts - counts.cumsum(0)
            offset, *repeated = (column.index_select(0, entry) for column in (offsets, *columns))
            return [offset + torch.arange(len(entry)), *repeated]

        hooks: dict[Place, Hook] = {}
        token, layers, neuron, number = at_each_token(*self._read)
        for layer, places in _by_layer(layers, device, token, neuron, number):
            hooks[layer, "gate"] = partial(_add, sums[0], places)
            hooks[layer, "neurons"] = partial(_add, sums[1], places)
        token, layers, neuron = at_each_token(*self._scaled)
        row = numbers[rows.row]
        by_token = torch.where(rows.positions >= self._starts[row], self._factors[row], 1.0)
        factor = by_token.index_select(0, token)
        for layer, places in _by_layer(layers, device, token, neuron, factor):
            hooks[layer, "neurons"] = partial(_scale, hooks.get((layer, "neurons")), places)
        return hooks, sums


def _columns(entries: Sequence[tuple[int, ...]], count: int) -> Tensor:
    """[(row, layer, neuron, ...), entries], in the order of the layers."""
    ordered = sorted(entries, key=itemgetter(1, 2))
    return torch.tensor(ordered, dtype=torch.long).view(-1, count).T.contiguous()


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
