"""Scaling and watching sets of MLP neurons, each row of a batch its own."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from recallscope.model.anatomy import Site
from recallscope.model.attention import Rows
from recallscope.model.traces import Visit

Neurons = tuple[tuple[int, int], ...]
"""(layer, neuron) pairs."""


@dataclass(frozen=True)
class Edit:
    """Multiplies neurons by `factor` at every position from `start` on (Eq. 6)."""

    neurons: Neurons
    factor: float
    start: int = 0


class NeuronTaps:
    """The edits and watched sets of a batch's rows, as visits for each pass over them."""

    def __init__(self, edits: Sequence[Edit | None], watched: Sequence[Sequence[Neurons]]) -> None:
        scaled, read = defaultdict(list), defaultdict(list)
        for row, edit in enumerate(edits):
            for layer, neuron in sorted(set(edit.neurons)) if edit else ():
                scaled[layer].append((row, neuron))
        for row, sets in enumerate(watched):
            for number, neurons in enumerate(sets):
                for layer, neuron in neurons:
                    read[layer].append((row, neuron, number))
        self._scaled = {layer: torch.tensor(entries).T for layer, entries in scaled.items()}
        self._read = {layer: torch.tensor(entries).T for layer, entries in read.items()}
        self._factors = torch.tensor([float(edit.factor) if edit else 1.0 for edit in edits])
        self._starts = torch.tensor([edit.start if edit else 0 for edit in edits])
        self._sets = max(map(len, watched))

    def visits(
        self, rows: Rows, alive: list[int], device: torch.device
    ) -> tuple[dict[tuple[int, Site], Visit], Tensor]:
        """The visits for a pass over the rows `alive`, and the sums that they will fill.

        The sums are [2, packed tokens, sets]: of act(gate), and of the down projection's input.
        """
        lengths, starts = torch.zeros((2, len(self._factors)), dtype=torch.long)
        lengths[alive], starts[alive] = rows.lengths, rows.starts
        sums = torch.zeros(2, len(rows.tokens), self._sets, device=device)

        def at_each_token(entries: Tensor) -> tuple[Tensor, Tensor]:
            counts = lengths[entries[0]]
            entry = torch.repeat_interleave(counts)
            step = torch.arange(len(entry)) - (counts.cumsum(0) - counts)[entry]
            return starts[entries[0, entry]] + step, entries[:, entry]

        def add(which: int, token: Tensor, neuron: Tensor, number: Tensor, value: Tensor) -> None:
            sums[which].index_put_((token, number), value[token, neuron].float().to(device), accumulate=True)

        def scale(
            first: Visit | None, token: Tensor, neuron: Tensor, factor: Tensor, value: Tensor
        ) -> Tensor:
            if first:
                first(value)
            value[token, neuron] = (value[token, neuron].float() * factor.to(value.device)).to(value.dtype)
            return value

        visits: dict[tuple[int, Site], Visit] = {}
        for layer, entries in self._read.items():
            token, (_, neuron, number) = at_each_token(entries)
            visits[layer, "gate"] = partial(add, 0, token, neuron, number)
            visits[layer, "neurons"] = partial(add, 1, token, neuron, number)
        for layer, entries in self._scaled.items():
            token, (row, neuron) = at_each_token(entries)
            factor = torch.where(rows.positions[token] >= self._starts[row], self._factors[row], 1.0)
            visits[layer, "neurons"] = partial(scale, visits.get((layer, "neurons")), token, neuron, factor)
        return visits, sums
