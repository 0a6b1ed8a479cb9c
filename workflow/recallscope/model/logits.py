"""What is read off the logits: chosen tokens' own, and their log-odds."""

from collections.abc import Sequence

import torch
from torch import Tensor

from recallscope.model.anatomy import weight_of
from recallscope.model.model import Model
from recallscope.model.precision import upcast


@torch.no_grad()
def chosen_logits(model: Model, streams: Tensor, tokens: Sequence[int]) -> Tensor:
    """`model.unembed(streams)[..., tokens]`, in float32 throughout and without the rest of the vocabulary."""
    with upcast(model.anatomy.final_norm):
        return logits_of_normed(model, model.normed(streams, torch.float32), tokens)


def logits_of_normed(model: Model, normed: Tensor, tokens: Sequence[int]) -> Tensor:
    """`chosen_logits`, of float32 vectors that have passed the final norm."""
    anatomy, weight = model.anatomy, weight_of(model.anatomy.unembedding)
    logits = normed.to(weight.device) @ weight[list(tokens)].float().T
    if (bias := getattr(anatomy.unembedding, "bias", None)) is not None:
        logits = logits + bias[list(tokens)]
    return anatomy.finish_logits(logits)


def log_odds(logits: Tensor, targets: Sequence[int]) -> Tensor:
    """log(p / (1 − p)) of each row's target, from [rows, vocabulary]."""
    places = torch.tensor(targets, device=logits.device)[:, None]
    return logits.gather(1, places)[:, 0] - logits.scatter(1, places, -torch.inf).logsumexp(1)
