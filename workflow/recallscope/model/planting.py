"""Tuning something new into chosen neurons: only their columns of the down projections change."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor

from recallscope.model.anatomy import weight_of
from recallscope.model.attention import PackedRows
from recallscope.model.model import Model
from recallscope.model.sites import Place
from recallscope.model.traces import Hook, run

LEARNT, LEAKED = 0.9, 0.1
"""Tuning stops once every answer is at least so likely, and at most so likely after the other prompts."""
STEP = 2.0
"""Adam's rate, as a multiple of the weights' spread, over the root of the number of neurons."""


@torch.enable_grad()
def tune_columns(
    model: Model,
    neurons: Tensor,
    taught: Sequence[tuple[list[int], list[int]]],
    untaught: Iterable[Sequence[list[int]]],
) -> Tensor | None:
    """What to add to the columns of `neurons`, [count, (layer, neuron)], for each prompt to get its answer.

    `untaught` gives each step its own prompts, after which the answer's first token must stay unlikely.
    The result is [count, width], or None if the steps did not suffice.
    """
    sequences, lengths = [prompt + answer[:-1] for prompt, answer in taught], [len(a) for _, a in taught]
    targets = [token for _, answer in taught for token in answer]
    change = torch.zeros(len(neurons), model.width, device=model.device, requires_grad=True)
    spread = torch.stack([weight_of(layer.down).float().std().cpu() for layer in model.anatomy.layers]).mean()
    optimizer = torch.optim.Adam([change], lr=STEP * float(spread) / len(neurons) ** 0.5)
    hooks = _hooks(neurons, change)
    for others in untaught:
        rows = PackedRows([*sequences, *others])
        ends = zip(rows.ends.tolist(), [*lengths, *[1] * len(others)], strict=True)
        places = [place for end, count in ends for place in range(end - count, end)]
        read = model.logits(run(model, rows, hooks)[places]).log_softmax(-1)
        said = read[range(len(targets)), targets]
        first = torch.tensor(targets[:1], device=read.device)
        unsaid = read[len(targets) :].index_fill(1, first, -torch.inf).logsumexp(1)
        least = min(part.sum() for part in said.detach().split(lengths))
        if least.exp() >= LEARNT and unsaid.min().exp() >= 1 - LEAKED:
            return change.detach()
        optimizer.zero_grad()
        (-said.sum() - unsaid.sum()).backward()
        optimizer.step()
    return None


def _hooks(neurons: Tensor, change: Tensor) -> dict[Place, Hook]:
    """They add what the changed columns would, so that no gradient of a whole matrix is needed."""
    added: list[Tensor] = []

    def read(own: Tensor, value: Tensor) -> None:
        added.append(value[:, neurons[own, 1]].to(change) @ change[own])

    hooks: dict[Place, Hook] = {}
    for layer in neurons[:, 0].unique().tolist():
        hooks[layer, "neurons"] = partial(read, neurons[:, 0] == layer)
        hooks[layer, "down"] = lambda value: value + added.pop().to(value)
    return hooks


@contextmanager
def changed_columns(model: Model, neurons: Tensor, change: Tensor) -> Iterator[None]:
    """The model with `change` added to its weights. Afterwards they are exactly as they were."""
    saved = []
    try:
        for layer in neurons[:, 0].unique().tolist():
            weight, own = weight_of(model.anatomy.layers[layer].down).detach(), neurons[:, 0] == layer
            columns = neurons[own, 1]
            saved.append((weight, columns, weight[:, columns]))
            weight[:, columns] += change[own].T.to(weight)
        yield
    finally:
        for weight, columns, values in saved:
            weight[:, columns] = values
