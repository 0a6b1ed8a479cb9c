"""What a neuron's output adds to the answer's lens log-probability, at the last position.

After Yu and Ananiadou (2024): the output is added to the residual stream as it is without that layer's MLP.
A softmax over the vocabulary for every neuron would cost far more than the paper's method. So all neurons
are scored on the log-probability's tangent, after the final norm, and the highest are then scored exactly.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from recallscope.config.twohop import Locate
from recallscope.methods.attribution import Attribution
from recallscope.methods.probes import Probe
from recallscope.model.anatomy import weight_of
from recallscope.model.attention import Prefix
from recallscope.model.model import Model
from recallscope.model.sites import Activations
from recallscope.model.traces import capture

VERSION = 1
READS = ()

EXACT = 256
_ROWS = 64  # whose activations in every layer are held at once


@torch.no_grad()
def score(
    model: Model, probes: Sequence[Probe], settings: Locate, prefix: Prefix | None
) -> list[Attribution]:
    found = []
    for start in range(0, len(probes), _ROWS):
        batch, sites = probes[start : start + _ROWS], ("neurons", "down", "mlp_out", "resid_post")
        caches = capture(model, [probe.prompt for probe in batch], [[-1]] * len(batch), sites, prefix=prefix)
        for probe, cache in zip(batch, caches, strict=True):
            found.append(_gains(model, cache, probe.answer[0], settings.skip_layers))
    return found


def _gains(model: Model, cache: Activations, target: int, skipped: list[int]) -> Attribution:
    values, downs, after = (cache[site][:, 0].float() for site in ("neurons", "down", "resid_post"))
    before = after - cache["mlp_out"][:, 0].float()

    def with_each(index: int, neurons: Tensor | slice) -> Tensor:
        """The normed stream with each of these neurons' outputs added, one a row."""
        layer = model.anatomy.layers[index]
        outputs = weight_of(layer.down).T[neurons].to(values) * values[index, neurons, None]
        if layer.after_mlp:  # the norm makes a neuron's share what the MLP's output lacks without it
            down = downs[index].to(weight_of(layer.down))
            added = layer.added_by_mlp(down) - layer.added_by_mlp(down - outputs.to(down))
            return model.normed(before[index] + added.to(values))
        return model.normed(before[index] + layer.multiplier * outputs)

    with torch.enable_grad():
        normed = model.normed(before).requires_grad_()
        plain = _log_probabilities(model, normed, target)
        (tangents,) = torch.autograd.grad(plain.sum(), normed)
    scores = torch.zeros_like(values)
    for index in sorted(set(range(model.layers)) - set(skipped)):
        scores[index] = (with_each(index, slice(None)) - normed[index]).float() @ tangents[index].float()
    places = scores.ravel().topk(min(EXACT, scores.numel())).indices.sort().values
    layers, neurons = torch.unravel_index(places.cpu(), scores.shape)  # they index on every GPU
    streams = torch.cat([with_each(index, neurons[layers == index]) for index in layers.unique().tolist()])
    scores[layers, neurons] = _log_probabilities(model, streams, target).to(scores) - plain.to(scores)[layers]
    probability = _log_probabilities(model, model.normed(after[-1:]), target).exp()
    return Attribution(scores.cpu(), values.cpu(), probability.cpu(), None)


def _log_probabilities(model: Model, normed: Tensor, target: int) -> Tensor:
    return torch.cat(
        [model.logits(part).log_softmax(-1)[:, target] for part in normed.split(model.logit_rows)]
    )
