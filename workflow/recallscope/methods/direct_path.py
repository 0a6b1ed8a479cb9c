"""What an edit of neurons does to the next token if no later layer gets to react."""

from collections.abc import Sequence

import torch

from recallscope.model.anatomy import weight_of
from recallscope.model.attention import Prefix
from recallscope.model.generation import Request
from recallscope.model.logits import log_odds
from recallscope.model.model import Model
from recallscope.model.traces import capture

_ROWS = 64  # whose activations in every layer are held at once


@torch.no_grad()
def direct_effects(
    model: Model, requests: Sequence[Request], targets: Sequence[int], prefix: Prefix | None = None
) -> list[float]:
    """The change in each target's log-odds when only the edited neurons' own output changes.

    That is their change of activation at the last position, through the down projection, the final norm
    and the unembedding.
    """
    effects = []
    for start in range(0, len(requests), _ROWS):
        batch = requests[start : start + _ROWS]
        sequences, sites = [request.tokens for request in batch], ("neurons", "down", "resid_post")
        caches = capture(model, sequences, [[-1]] * len(batch), sites, prefix=prefix)
        for request, target, cache in zip(batch, targets[start:], caches, strict=False):
            activations, down, stream = (cache[site][:, 0] for site in sites)
            edit, edited = request.edit, stream[-1].float()
            assert edit is not None
            for index in {layer for layer, _ in edit.neurons}:
                layer = model.anatomy.layers[index]
                neurons = [n for at, n in dict.fromkeys(edit.neurons) if at == index]
                columns = weight_of(layer.down)[:, neurons]
                before = down[index].to(columns)
                after = before + (edit.factor - 1) * columns @ activations[index, neurons].to(columns)
                edited = edited + (layer.added_by_mlp(after) - layer.added_by_mlp(before)).to(edited)
            odds = log_odds(model.unembed(torch.stack([edited, stream[-1].float()])), [target] * 2).tolist()
            effects.append(odds[0] - odds[1])
    return effects
