"""One pass over rows that repeat each other's tokens, and differ only in their edits.

An edit cannot affect a lower layer. So of the rows with the same tokens, the one whose edit starts highest
leads: it runs through all layers, and each other takes over its residual stream at its own lowest layer.
"""

from bisect import bisect_right
from collections.abc import Hashable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from recallscope.model.attention import Cache, PackedRows, Prefix, Scoring
from recallscope.model.model import Model


class Branch(NamedTuple):
    layer: int
    """The first that the row computes."""
    row: int
    leader: int


def branches(tokens: Sequence[Hashable], lowest: Sequence[int]) -> list[Branch]:
    """In the order in which the rows join. `lowest` is each row's first layer with a hook of its own."""
    leaders = {tokens[row]: row for row in sorted(range(len(tokens)), key=lowest.__getitem__)}
    return sorted(
        Branch(0 if leaders[own] == row else lowest[row], row, leaders[own]) for row, own in enumerate(tokens)
    )


class BranchingRows(PackedRows):
    """Rows in the order of their `branches`. Run them within `joining`: a layer holds only the first ones.

    The cache gets every row's keys and values in every layer.
    """

    def __init__(
        self, tokens: Sequence[Sequence[int]], order: list[Branch], prefix: Prefix, held: Cache, first: int
    ) -> None:
        super().__init__(tokens, prefix, held, first)
        place = {branch.row: index for index, branch in enumerate(order)}
        origins = self.starts[[place[branch.leader] for branch in order]][self.row] + self.step
        self._origins = cache(origins.to)
        self._joins = [branch.layer for branch in order]
        self._ends = self.ends.tolist()

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring) -> Tensor:
        key, value = (self._resized(part, len(self.tokens)) for part in (key, value))
        return super().attend(layer, query, key, value, scoring)

    @contextmanager
    def joining(self, model: Model) -> Iterator[None]:
        modules = [*model.anatomy.blocks, model.anatomy.final_norm] if self._joins[-1] else []
        with ExitStack() as hooks:
            for layer, module in enumerate(modules):
                enter = partial(self._enter, self._ends[bisect_right(self._joins, layer) - 1])
                hooks.enter_context(module.register_forward_pre_hook(enter, with_kwargs=True))
            yield

    def _enter(self, tokens: int, _: nn.Module, given: Any, named: Any) -> tuple[Any, dict[str, Any]]:
        def cut(value: Any) -> Any:
            """Whatever has an entry for each token, such as the rotations."""
            if isinstance(value, tuple):
                return tuple(map(cut, value))
            by_token = isinstance(value, Tensor) and value.shape[:2] == (1, len(self.tokens))
            return value[:, :tokens] if by_token else value

        stream = self._resized(given[0][0], tokens)[None]
        return (stream, *cut(given[1:])), {name: cut(value) for name, value in named.items()}

    def _resized(self, values: Tensor, tokens: int) -> Tensor:
        """The first tokens' values. Those that are missing are their leaders'."""
        if tokens <= len(values):
            return values[:tokens]
        return torch.cat([values, values[self._origins(values.device)[len(values) : tokens]]])
