"""Differentiable passes over the ends of prompts. What comes before each end is computed once."""

from collections.abc import Callable, Sequence
from copy import copy
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from recallscope.model.attention import Cache, PackedRows, Prefix
from recallscope.model.model import Model
from recallscope.model.traces import Hooks, run, run_with_cache, shared_prefix


class Slopes(NamedTuple):
    """The tensors of three dimensions are [rows, layers, neurons], over the counted positions."""

    logits: Tensor
    """Of each row's next token."""
    slopes: Tensor
    """The objective's derivative in each neuron's multiplier: the sum of activation times gradient."""
    activations: Tensor
    """Their means, before the multipliers."""


class Tails:
    """Sequences, each from its own start on. An edit there cannot affect an earlier position."""

    @torch.no_grad()
    def __init__(
        self, model: Model, sequences: Sequence[Sequence[int]], starts: Sequence[int], prefix: Prefix | None
    ) -> None:
        self._model = model
        self._prefix = shared_prefix(model, sequences, min(starts), prefix)
        self._tails = [tokens[start:] for tokens, start in zip(sequences, starts, strict=True)]
        shared = len(self._prefix)
        self._heads = Cache(len(sequences), max(map(len, sequences)) - shared)
        if max(starts) > shared:
            heads = [tokens[shared:start] for tokens, start in zip(sequences, starts, strict=True)]
            run_with_cache(model, PackedRows(heads, self._prefix, self._heads), [(model.layers - 1, "heads")])

    def rows(self) -> PackedRows:
        """For one more pass. It writes into a copy of the earlier keys and values, so gradients can flow."""
        cache = copy(self._heads)
        cache.layers = {layer: (k.clone(), v.clone()) for layer, (k, v) in self._heads.layers.items()}
        return PackedRows(self._tails, self._prefix, cache)

    def next_logits(self, rows: PackedRows, hooks: Hooks | None = None) -> Tensor:
        return self._model.logits(run(self._model, rows, hooks)[rows.last])

    @torch.enable_grad()
    def slopes(
        self,
        objective: Callable[[Tensor], Tensor],
        multipliers: Tensor | None = None,
        counts: Sequence[int] | None = None,
    ) -> Slopes:
        """One forward and one backward pass, with the neurons times `multipliers`, [rows, layers, neurons].

        `objective` turns the logits into one number. `counts` keeps the sums to each tail's first tokens.
        """
        model, rows = self._model, self.rows()
        counted = rows.lengths if counts is None else torch.tensor(counts)
        member = (rows.row == torch.arange(len(counted))[:, None]) & (rows.step < counted[:, None])
        summing, row = member.to(model.device, torch.float32), rows.row.to(model.device)
        values: list[Tensor] = []
        scaled: list[Tensor] = []

        def scale(layer: int, value: Tensor) -> Tensor:
            values.append(value.detach())
            value = value.clone() if multipliers is None else value * multipliers[row, layer].to(value)
            scaled.append(value.requires_grad_())
            return value

        logits = self.next_logits(rows, {(i, "neurons"): partial(scale, i) for i in range(model.layers)})
        gradients = torch.autograd.grad(objective(logits), scaled)
        floats = [value.to(summing) for value in values]
        slopes = [summing @ (value * slope.to(value)) for value, slope in zip(floats, gradients, strict=True)]
        means = torch.stack([summing @ value for value in floats], 1) / summing.sum(1)[:, None, None]
        return Slopes(logits.detach(), torch.stack(slopes, 1), means)


def backward_bytes(model: Model, tokens: int, keys: int) -> float:
    """What `Tails.slopes` holds for a row of `tokens` that attend to `keys`."""
    a_token = model.dtype.itemsize * (7 * model.neurons + 10 * model.width) + 8 * model.heads * keys
    return model.layers * (tokens * a_token + 24 * model.neurons) + 16 * model.vocabulary
