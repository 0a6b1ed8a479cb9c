"""Activation patching at any position: one cell (layer, position) at a time gets its counterfactual value.

A patch cannot affect a lower layer or an earlier position. So each cell is one row, which holds the tokens
from its own position on, joins a walk up the layers at its own, and reads the clean keys and values before
it (`_Branches`). Cells whose value is the clean one, or from which no attention leads to the last position,
get no row. All is computed in float32, whatever the model's type.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor

from recallscope.errors import RecallscopeError
from recallscope.model.attention import PackedRows, Prefix, Scoring
from recallscope.model.batching import in_batches, pass_bytes
from recallscope.model.logits import chosen_logits, logits_of_normed
from recallscope.model.model import Model, common_length
from recallscope.model.precision import passes_in_float32
from recallscope.model.sites import Place, StreamSite
from recallscope.model.traces import Hook, by_site, capture, run, run_with_cache, shared_prefix


class Cell(NamedTuple):
    layer: int
    position: int


class _Patching(NamedTuple):
    clean: Sequence[int]
    other: Sequence[int]
    tokens: Sequence[int]
    """Those whose logits are read."""
    site: StreamSite
    known: Prefix


@torch.no_grad()
def patch_activations(
    model: Model,
    clean: Sequence[int],
    counterfactual: Sequence[int],
    target: int,
    rival: int | None = None,
    *,
    site: StreamSite = "resid_post",
    prefix: Prefix | None = None,
) -> Tensor:
    """The target's last logit, less the rival's, patched minus clean: [layers, positions], on the CPU.

    As much of `prefix` is used as both sequences start with.
    """
    if len(clean) != len(counterfactual):
        raise RecallscopeError(
            f"The prompts must have as many tokens as each other, but the clean one has {len(clean)} and the "
            f"counterfactual {len(counterfactual)}. model.tokenize(prompt) shows them."
        )
    if target == rival:
        raise RecallscopeError("The target and the rival begin with the same token.")
    effects = torch.zeros(model.layers, len(clean))
    if list(clean) == list(counterfactual):
        return effects
    # The MLP reads one position alone, so after a patch at `resid_mid` its output is the counterfactual one.
    if site == "resid_mid" and not model.anatomy.layers[0].parallel:
        site = "resid_post"
    tokens = [target] if rival is None else [target, rival]
    known = (prefix or Prefix()).cut(common_length([clean, counterfactual])).in_float32()
    method = _SharedPasses if model.described else _WholePasses
    with passes_in_float32(model):
        patches = method(model, _Patching(clean, counterfactual, tokens, site, known))
        changes = in_batches(model, patches.cells, patches.cost, lambda part: patches.run(part).tolist())
    for cell, (own, *rivals) in zip(patches.cells, changes, strict=True):
        effects[cell] = own - sum(rivals)
    return effects


class _SharedPasses:
    """Rows that start at their own layer and position."""

    def __init__(self, model: Model, task: _Patching) -> None:
        clean, other, tokens, site, known = task
        self._model, self._tokens = model, tokens
        self._first = first = common_length([clean, other])
        stream, self._lag = ("resid_pre", 0) if site == "resid_pre" else ("resid_post", 1)
        layers = range(model.layers)
        shared = shared_prefix(model, [clean], first, known)
        rows = _NotingWindows(clean[len(shared) :], shared)
        places = product(layers, {site, "resid_post"})
        cache = run_with_cache(model, rows, places, torch.arange(first, len(clean)) - len(shared))
        seen, self._keys = by_site(cache, layers, model.device), rows.as_prefix()
        self._clean, self._logits = seen[stream], chosen_logits(model, seen["resid_post"][-1, -1], tokens)
        values = capture(model, [other], [range(first, len(other))], [site], prefix=self._keys)[0][site]
        self._patched = values if site == stream else self._layer_outputs(site, values)
        spans = [(rows.windows[layer] or len(clean)) - 1 for layer in layers]
        self.cells = [
            cell
            for cell in _differing(seen[site], values, first)
            if len(clean) - 1 - cell.position <= sum(spans[cell.layer + self._lag :])
        ]

    def cost(self, cell: Cell) -> float:
        length = len(self._keys)
        return pass_bytes(self._model, length - cell.position, 2 * length - self._first, torch.float32)

    def run(self, cells: Sequence[Cell]) -> Tensor:
        """The change of each token's logit, [cells, tokens]."""
        model = self._model
        order = torch.tensor([cell.layer for cell in cells]).argsort(stable=True)
        layers, starts = torch.tensor(cells)[order].unbind(1)
        rows = _Branches(self._keys, starts)
        at = layers[rows.row].to(model.device), (rows.positions - self._first).to(model.device)
        states = torch.where(rows.step.to(model.device)[:, None] == 0, self._patched[at], self._clean[at])
        joining = states.split((layers[rows.row] + self._lag).bincount(minlength=model.layers + 1).tolist())
        stream, positions = joining[0], rows.positions[None].to(model.device)
        rotations = model.anatomy.rotations(stream, positions)
        for layer, rotation, joined in zip(model.anatomy.layers, rotations, joining[1:], strict=True):
            if len(stream):
                stream = layer.run(stream, rows, rotation)
            stream = torch.cat([stream, joined.to(stream.device)])
        logits = chosen_logits(model, stream[rows.last.to(stream.device)], self._tokens)
        return (logits - self._logits).cpu()[order.argsort()]

    def _layer_outputs(self, site: StreamSite, values: Tensor) -> Tensor:
        """Each layer's `resid_post` from its clean input, with these values at a site after its attention.

        No position reads another from there on, so one pass patches them all.
        """
        outputs: list[Tensor] = []

        def restore(layer: int, output: Tensor) -> Tensor:
            outputs.append(output.to(self._model.device))
            return self._clean[layer].to(output)

        hooks: dict[Place, Hook] = {}
        for layer, value in enumerate(values):
            hooks[layer, site], hooks[layer, "resid_post"] = value.to, partial(restore, layer)
        run(self._model, PackedRows([self._keys.tokens[self._first :]], self._keys.cut(self._first)), hooks)
        return torch.stack(outputs)


class _WholePasses:
    """A hooked pass through all layers for each cell. It asks no more of a model than `run` does."""

    def __init__(self, model: Model, task: _Patching) -> None:
        clean, other, tokens, site, known = task
        self._model, self._tokens, self._site = model, list(tokens), site
        self._first = first = common_length([clean, other])
        self._shared = shared_prefix(model, [clean], first, known or None)
        self._own, self._length = clean[len(self._shared) :], len(clean)
        seen = capture(model, [clean, other], [range(first, len(clean))] * 2, [site], prefix=self._shared)
        self._values = seen[1][site]
        self._logits = self._last_logits(1, {})
        self.cells = [
            cell
            for cell in _differing(seen[0][site], self._values, first)
            if cell.position == len(clean) - 1 or cell.layer < model.layers - 1 or site == "resid_pre"
        ]

    def cost(self, _: Cell) -> float:
        return pass_bytes(self._model, self._length, self._length, torch.float32)

    def run(self, cells: Sequence[Cell]) -> Tensor:
        """The change of each token's logit, [cells, tokens]."""

        def patch(layer: int, value: Tensor) -> Tensor:
            rows = torch.unflatten(value, 0, (len(cells), -1)).clone()
            for row, cell in zip(rows, cells, strict=True):
                if cell.layer == layer:
                    patched = self._values[layer, cell.position - self._first]
                    row[cell.position - self._length] = patched.to(row)
            return rows.flatten(0, 1)

        hooks: dict[Place, Hook] = {(layer, self._site): partial(patch, layer) for layer, _ in cells}
        return self._last_logits(len(cells), hooks) - self._logits

    def _last_logits(self, rows: int, hooks: dict[Place, Hook]) -> Tensor:
        states = run(self._model, PackedRows([self._own] * rows, self._shared), hooks)
        return logits_of_normed(self._model, states.unflatten(0, (rows, -1))[:, -1], self._tokens).cpu()


def _differing(clean: Tensor, other: Tensor, first: int) -> list[Cell]:
    """From [layers, positions from `first` on, width]. By position, so that a batch's rows are alike."""
    return [Cell(layer, first + step) for step, layer in (clean != other).any(-1).T.nonzero().tolist()]


class _NotingWindows(PackedRows):
    """A single row that keeps its keys and values, and each layer's sliding window."""

    def __init__(self, tokens: Sequence[int], prefix: Prefix) -> None:
        super().__init__([tokens], prefix)
        self.written = {}
        self.windows: dict[int, int | None] = {}

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring) -> Tensor:
        self.windows[layer] = scoring.window
        return super().attend(layer, query, key, value, scoring)


class _Branches:
    """Attention for rows that leave one clean sequence, each at its own start, and go on to its end.

    They are packed in the order in which they join, so a layer may hold just the first ones. None copies the
    clean keys.
    """

    def __init__(self, clean: Prefix, starts: Tensor) -> None:
        lengths = len(clean) - starts
        ends = lengths.cumsum(0)
        self.last = ends - 1
        self.row = torch.repeat_interleave(lengths)
        self.step = torch.arange(len(self.row)) - (ends - lengths)[self.row]
        self.positions = starts[self.row] + self.step
        self._clean, self._steps = clean.cut(int(starts.max())), int(lengths.max())
        self._layouts: dict[tuple[torch.device, int | None], list[Tensor]] = {}

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, scoring: Scoring) -> Tensor:
        tokens, groups = key.shape[:2]
        row, step, blocked = (part[:tokens] for part in self._layout(query.device, scoring))
        shape = (groups, int(self.row[tokens - 1]) + 1, self._steps)

        def by_row(packed: Tensor) -> Tensor:
            padded = packed.new_zeros(*shape, *packed.shape[2:])
            padded[:, row, step] = packed
            return padded

        def times_clean(packed: Tensor, matrix: Tensor) -> Tensor:
            return torch.unflatten(packed.flatten(1, 2) @ matrix, 1, (tokens, -1))

        def times_own(packed: Tensor, matrices: Tensor) -> Tensor:
            padded = by_row(packed).flatten(2, 3) @ matrices
            return torch.unflatten(padded, 2, (self._steps, -1))[:, row, step]

        clean_keys, clean_values = self._clean.layers[layer]
        keys, values = by_row(key.transpose(0, 1)), by_row(value.transpose(0, 1))
        queries = (query * scoring.scaling).unflatten(1, (groups, -1)).transpose(0, 1).contiguous()
        scores = torch.cat([times_clean(queries, clean_keys.mT), times_own(queries, keys.mT)], -1)
        earlier, own = (
            scoring.weights(scores, blocked).to(query.dtype).split([len(self._clean), shape[2]], -1)
        )
        return (times_clean(earlier, clean_values) + times_own(own, values)).transpose(0, 1).flatten(1, 2)

    def _layout(self, device: torch.device, scoring: Scoring) -> list[Tensor]:
        if (device, scoring.window) not in self._layouts:
            step = self.step[:, None]
            to_clean = self.positions[:, None] - torch.arange(len(self._clean))
            distance = torch.cat([to_clean.where(to_clean > step, -1), step - torch.arange(self._steps)], 1)
            parts = self.row, self.step, scoring.blocked(distance)[:, None]
            self._layouts[device, scoring.window] = [part.to(device) for part in parts]
        return self._layouts[device, scoring.window]
