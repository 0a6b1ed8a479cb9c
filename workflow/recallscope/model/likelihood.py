"""The loss of a batch of samples, from one differentiable pass that holds their shared start once.

The start and every sample's own tokens are packed into one sequence, so each layer is called once a pass.
That is what sharding and gradient checkpointing expect.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from recallscope.model.attention import PackedRows, Prefix, Scoring
from recallscope.model.model import Model, common_length
from recallscope.model.traces import run


@dataclass(frozen=True)
class Sample:
    tokens: tuple[int, ...]
    scored: int
    """How many of the last tokens the loss covers."""


class Likelihood(nn.Module):
    """With `recompute`, the model's layers keep no activations from then on, and run again when needed."""

    def __init__(self, model: Model, recompute: bool = False) -> None:
        super().__init__()
        self.hf, self._model, self._dtype = model.hf, model, model.dtype
        for layer in model.anatomy.layers if recompute else ():
            vars(layer.block)["forward"] = partial(checkpoint, layer.block.forward, use_reentrant=False)

    def forward(self, samples: Sequence[Sample]) -> Tensor:
        """The sum, over the scored tokens, of minus their log-probability."""
        model = self._model
        read = [sample.tokens[:-1] for sample in samples]
        shared = min(common_length(read), *(len(sample.tokens) - sample.scored - 1 for sample in samples))
        own = [tokens[shared:] for tokens in read]
        rows = _RowsWithPrefix(own, read[0][:shared], model.layers) if shared else PackedRows(own)
        ends = (shared + rows.ends).tolist()
        places = [
            p for end, sample in zip(ends, samples, strict=True) for p in range(end - sample.scored, end)
        ]
        targets = torch.tensor([t for sample in samples for t in sample.tokens[-sample.scored :]])
        # Trained parameters are float32 whatever the model's type.
        with torch.autocast(model.device.type, torch.bfloat16, enabled=self._dtype == torch.bfloat16):
            states = run(model, rows)[places]
            size = model.logit_rows
            loss = self._loss if len(places) <= size else partial(checkpoint, self._loss, use_reentrant=False)
            parts = zip(states.split(size), targets.to(states.device).split(size), strict=True)
            return torch.stack([loss(*part) for part in parts]).sum()

    def _loss(self, states: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self._model.logits(states), targets, reduction="sum")


class _RowsWithPrefix(PackedRows):
    """Rows whose prefix is computed in the same pass, ahead of them in the packed sequence."""

    def __init__(self, tokens: Sequence[Sequence[int]], prefix: tuple[int, ...], layers: int) -> None:
        self._held: list[Any] = [None] * layers
        self._start, self._rest = PackedRows([prefix]), PackedRows(tokens, Prefix(prefix, self._held))
        super().__init__(tokens)
        self.tokens = torch.cat([self._start.tokens, self._rest.tokens])
        self.positions = torch.cat([self._start.positions, self._rest.positions])

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring) -> Tensor:
        n = len(self._start.tokens)
        start = self._start.attend(layer, query[:n], key[:n], value[:n], scoring)
        self._held[layer] = key[:n].transpose(0, 1), value[:n].transpose(0, 1)
        try:
            return torch.cat([start, self._rest.attend(layer, query[n:], key[n:], value[n:], scoring)])
        finally:
            self._held[layer] = None
