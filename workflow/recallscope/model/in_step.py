"""Decoding with a model's own cache. All rows are equally long, so none needs padding or a mask."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from recallscope.model.model import Model


class InStep:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._cache: Any = None
        self._unread = torch.empty(0, dtype=torch.long, device=model.device)

    def read(self, tokens: Sequence[Sequence[int]]) -> Tensor:
        """Each row's state after these further tokens, ready for `Model.logits`."""
        self._unread = torch.cat([self._unread, torch.tensor(tokens, device=self._model.device)], -1)
        output = self._model.anatomy.body(input_ids=self._unread, cache=self._cache, use_cache=True)
        self._cache = output.get("cache")
        if self._cache is not None:  # a model that keeps none reads everything again
            self._unread = self._unread[:, :0]
        states: Tensor = output.last_hidden_state[:, -1]
        return states
