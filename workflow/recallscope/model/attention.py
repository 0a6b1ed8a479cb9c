"""Attention over a prefix that all rows share and none copies.

The model's own modules do everything else. They call `_attention` through transformers'
`AttentionInterface`, handing on the `memory=` that the pass was given. With no `memory` the model
behaves as it always does, with its family's eager attention.
"""

import functools
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

IMPLEMENTATION = "recallscope"
FUSED_ON = ("cuda",)
"""The kinds of device on which packed rows use torch's fused attention."""
SCORE_BYTES = 12
"""Plain attention holds each score three times, in float32."""
KeysValues = tuple[Tensor, Tensor]


@dataclass(frozen=True)
class Scoring:
    """How a layer turns queries and keys into weights."""

    scaling: float
    softcap: float | None
    window: int | None

    def weights(self, scores: Tensor, blocked: Tensor) -> Tensor:
        """Softmax in float32, of scores that are already scaled. `blocked` is 0 or minus infinity."""
        scores = scores.float()
        if self.softcap:
            scores = torch.tanh(scores / self.softcap) * self.softcap
        return (scores + blocked).softmax(-1)

    def blocked(self, distance: Tensor) -> Tensor:
        """The mask for keys that lie `distance` positions before their query."""
        hidden = distance < 0 if self.window is None else (distance < 0) | (distance >= self.window)
        return torch.where(hidden, -torch.inf, 0.0)


class Memory(Protocol):
    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring) -> Tensor:
        """All of these, and the result, are [tokens, heads, head size]."""


@dataclass(frozen=True)
class Prefix:
    """Tokens that start every row, and each layer's keys and values as [key heads, tokens, head size]."""

    tokens: tuple[int, ...] = ()
    layers: Sequence[KeysValues] = ()

    def __len__(self) -> int:
        return len(self.tokens)

    def in_float32(self) -> "Prefix":
        return Prefix(self.tokens, [(keys.float(), values.float()) for keys, values in self.layers])

    def cut(self, length: int) -> "Prefix":
        return Prefix(self.tokens[:length], [(k[:, :length], v[:, :length]) for k, v in self.layers])


class Cache:
    """Each row's own keys and values, per layer, as [rows, key heads, capacity, head size]."""

    def __init__(self, rows: int, capacity: int) -> None:
        self.capacity = capacity
        self.lengths = torch.zeros(rows, dtype=torch.long)
        self.layers: dict[int, KeysValues] = {}

    def keep(self, rows: Sequence[int]) -> None:
        self.lengths = self.lengths[list(rows)]
        for layer, (keys, values) in self.layers.items():
            self.layers[layer] = keys[list(rows)], values[list(rows)]

    def drop(self, rows: Sequence[int]) -> list[int]:
        """The former number of each row that stays. The last ones fill the gaps, and no other is copied."""
        count = len(self.lengths) - len(rows)
        order, gone = list(range(count)), set(rows)
        gaps = [row for row in rows if row < count]
        last = [row for row in range(count, len(self.lengths)) if row not in gone]
        for gap, row in zip(gaps, last, strict=True):
            order[gap] = row
        self.lengths = self.lengths[index_tensor(order)]
        if gaps:
            moves = functools.cache(torch.tensor([gaps, last]).to)
            for held in (part for both in self.layers.values() for part in both):
                target, source = moves(held.device)
                held.index_copy_(0, target, held.index_select(0, source))
        return order


class PackedRows:
    """One pass over rows of any lengths, each after the prefix and after what `cache` holds of it.

    The model sees all their tokens as one packed sequence, so no matrix product is spent on padding.
    With no cache the pass is differentiable, through the prefix too, and safe to recompute.
    The rows are the cache's from its row `first` on.
    """

    def __init__(
        self,
        tokens: Sequence[Sequence[int]],
        prefix: Prefix | None = None,
        cache: Cache | None = None,
        first: int = 0,
    ) -> None:
        self.prefix, self.cache = prefix or Prefix(), cache
        self._in_cache = slice(first, first + len(tokens))
        self.tokens = index_tensor([token for row in tokens for token in row])
        self.lengths = index_tensor([len(row) for row in tokens])
        self.starts = self.lengths.cumsum(0) - self.lengths
        """Where each row starts in the packed sequence."""
        self.ends = self.starts + self.lengths
        self.last = self.ends - 1
        """Each row's last token there."""
        self.past = cache.lengths[self._in_cache] if cache else torch.zeros_like(self.lengths)
        self.row = torch.repeat_interleave(self.lengths)
        self.step = torch.arange(len(self.tokens)) - self.starts[self.row]
        self.positions = len(self.prefix) + self.past[self.row] + self.step
        """Each packed token's position in its whole sequence."""
        self.written: dict[int, KeysValues] | None = None
        """Set it to {} to get each layer's new keys and values, as [tokens, key heads, head size]."""
        self.patterns: dict[int, Tensor] | None = None
        """Set it to {} to get each layer's weights for the packed tokens `watched`: [them, heads, keys]."""
        self.watched = self.last
        self._steps, self._slots = int(self.lengths.max()), int((self.past + self.lengths).max())
        self._layouts: dict[Any, tuple[Tensor, Tensor, Tensor, Tensor]] = {}
        if cache:
            cache.lengths = cache.lengths.clone()  # `past`, and copies of the cache, keep the former ones
            cache.lengths[self._in_cache] += self.lengths

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring) -> Tensor:
        """There may be queries for only the first rows."""
        row, step, slot, blocked = self._layout(query.device, scoring)
        (tokens, heads, size), groups = query.shape, key.shape[1]
        count = len(self.lengths) if tokens == len(row) else int(self.row[tokens])
        keys, values = (part[:count] for part in self._own(layer, key, value, row, slot))
        row, step, blocked = row[:tokens], step[:tokens], blocked[:count]
        queries = query.new_zeros(count, groups, self._steps, heads // groups, size)
        queries[row, :, step] = query.unflatten(1, (groups, -1))
        mix = self._fused if self._fuses(queries, scoring) else self._plain
        return mix(layer, queries, keys, values, blocked, scoring)[row, :, step].flatten(1, 2)

    def as_prefix(self) -> Prefix:
        """The keys and values of a single row and of its prefix, after a pass that has `written` them."""
        assert self.written is not None
        layers = [(keys.transpose(0, 1), values.transpose(0, 1)) for keys, values in self.written.values()]
        if self.prefix:
            layers = [
                (torch.cat([k, keys], 1), torch.cat([v, values], 1))
                for (k, v), (keys, values) in zip(self.prefix.layers, layers, strict=True)
            ]
        return Prefix((*self.prefix.tokens, *self.tokens.tolist()), layers)

    def _fuses(self, queries: Tensor, scoring: Scoring) -> bool:
        """The fused kernel gives no pattern and has no soft-cap. It also needs a copy of the prefix for each
        row, which in a decoding step would be far larger than the scores that it spares.
        """
        if queries.device.type not in FUSED_ON or self.patterns is not None or scoring.softcap:
            return False
        *_, steps, sharing, size = queries.shape
        return not self.prefix or 2 * size * queries.element_size() <= SCORE_BYTES * steps * sharing

    def _fused(
        self, layer: int, queries: Tensor, keys: Tensor, values: Tensor, blocked: Tensor, scoring: Scoring
    ) -> Tensor:
        if self.prefix:
            keys, values = (
                torch.cat([shared.expand(len(own), -1, -1, -1), own], 2)
                for shared, own in zip(self.prefix.layers[layer], (keys, values), strict=True)
            )
        mask = blocked.to(queries.dtype).expand(-1, -1, -1, queries.shape[3], -1).flatten(2, 3)
        mixed = torch.nn.functional.scaled_dot_product_attention(
            queries.flatten(2, 3), keys.to(queries), values.to(queries), mask, scale=scoring.scaling
        )
        return torch.unflatten(mixed, 2, (self._steps, -1))

    def _plain(
        self, layer: int, queries: Tensor, keys: Tensor, values: Tensor, blocked: Tensor, scoring: Scoring
    ) -> Tensor:
        """`queries` and the result are [rows, key heads, steps, heads that share them, head size]."""
        # Scores are float32 from the start: a score of 32 has steps of 0.25 in bfloat16.
        scaled = (queries.float() * scoring.scaling).flatten(2, 3)
        scores = scaled @ keys.float().mT
        if shared := len(self.prefix):
            prefix_keys, prefix_values = self.prefix.layers[layer]
            scores = torch.cat([_for_all_rows(scaled, prefix_keys.float().mT), scores], -1)
        weights = scoring.weights(scores.unflatten(2, (self._steps, -1)), blocked)
        if self.patterns is not None:
            row, step, *_ = self._layout(queries.device, scoring)
            self.patterns[layer] = weights[row[self.watched], :, step[self.watched]].flatten(1, 2)
        weights = weights.flatten(2, 3).to(queries.dtype)
        mixed: Tensor = weights[..., shared:] @ values
        if shared:
            mixed = mixed + _for_all_rows(weights[..., :shared], prefix_values)
        return torch.unflatten(mixed, 2, (self._steps, -1))

    def _own(self, layer: int, key: Tensor, value: Tensor, row: Tensor, slot: Tensor) -> KeysValues:
        if self.written is not None:
            self.written[layer] = key, value
        cache = self.cache or Cache(len(self.lengths), self._slots)
        if layer not in cache.layers:
            shape = (len(cache.lengths), key.shape[1], cache.capacity, key.shape[2])
            cache.layers[layer] = key.new_zeros(shape), value.new_zeros(shape)
        keys, values = (part[self._in_cache] for part in cache.layers[layer])
        keys[row, :, slot], values[row, :, slot] = key, value
        return keys[:, :, : self._slots], values[:, :, : self._slots]

    def _layout(self, device: torch.device, scoring: Scoring) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        if (device, scoring.window) not in self._layouts:
            shared = len(self.prefix)
            asking = shared + self.past[:, None] + torch.arange(self._steps)
            # Padding asks from the row's last position, so that it always has a key to look at.
            asking = asking.minimum((shared + self.past + self.lengths - 1)[:, None])
            blocked = scoring.blocked(asking[..., None] - torch.arange(shared + self._slots))
            self._layouts[device, scoring.window] = (
                self.row.to(device),
                self.step.to(device),
                (self.positions - shared).to(device),
                blocked[:, None, :, None].to(device),
            )
        return self._layouts[device, scoring.window]


def index_tensor(numbers: Sequence[int]) -> Tensor:
    """NumPy reads a list several times as fast as torch does."""
    return torch.from_numpy(np.array(numbers, np.int64))


def _for_all_rows(rows: Tensor, shared: Tensor) -> Tensor:
    """[rows, groups, n, a] @ [groups, a, b], without the copy per row that broadcasting would make."""
    product = rows.transpose(0, 1).flatten(1, 2) @ shared
    return product.view(len(shared), len(rows), rows.shape[2], -1).transpose(0, 1)


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Any,
    memory: Memory | None = None,
    **options: Any,
) -> Any:
    if memory is None:
        eager = sys.modules[type(module).__module__].eager_attention_forward
        return eager(module, query, key, value, mask, **options)
    scaling = options.get("scaling") or query.shape[-1] ** -0.5
    scoring = Scoring(scaling, options.get("softcap"), options.get("sliding_window"))
    packed = [states[0].transpose(0, 1) for states in (query, key, value)]
    return memory.attend(module.layer_idx, packed[0], packed[1], packed[2], scoring)[None], None


AttentionInterface.register(IMPLEMENTATION, _attention)
AttentionMaskInterface.register(IMPLEMENTATION, eager_mask)
