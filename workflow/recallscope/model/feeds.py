"""How packed rows enter a model, and how a site's value is laid out for hooks."""

from typing import Any

import torch
from torch import Tensor

from recallscope.model.attention import PackedRows


class PackedFeed:
    """For a described family: one sequence, whose rows our attention keeps apart."""

    def __init__(self, rows: PackedRows, device: torch.device) -> None:
        self.inputs: dict[str, Any] = {
            "input_ids": rows.tokens[None].to(device),
            "position_ids": rows.positions[None].to(device),
            # A four-dimensional mask keeps transformers from building one; `rows` does the masking.
            "attention_mask": torch.zeros(1, 1, 1, 1, device=device),
            "use_cache": False,
            "memory": rows,
        }

    def packed(self, whole: Tensor) -> Tensor:
        return whole[0]

    def replaced(self, whole: Tensor, packed: Tensor) -> Tensor:
        return packed[None]


class PaddedFeed:
    """For any decoder: an ordinary batch, each row with its own copy of the prefix.

    The padding is on the right, where no token of a causal model sees it, be it recurrent or not.
    """

    def __init__(self, rows: PackedRows, device: torch.device) -> None:
        assert rows.cache is None, "such a decoder keeps its own cache: see InStep"
        self._places = rows.row, rows.positions
        tokens = torch.zeros(len(rows.lengths), int(rows.positions.max()) + 1, dtype=torch.long)
        tokens[:, : len(rows.prefix)] = torch.tensor(rows.prefix.tokens, dtype=torch.long)
        tokens[self._places] = rows.tokens
        self.inputs: dict[str, Any] = {"input_ids": tokens.to(device), "use_cache": False}

    def packed(self, whole: Any) -> Tensor:
        stream: Tensor = whole if isinstance(whole, Tensor) else whole[0]
        return stream[self._places]

    def replaced(self, whole: Any, packed: Tensor) -> Any:
        if not isinstance(whole, Tensor):
            return self.replaced(whole[0], packed), *whole[1:]
        rows, positions = (index.to(whole.device) for index in self._places)
        return whole.index_put((rows, positions), packed.to(whole))
