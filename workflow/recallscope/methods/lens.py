"""The logit lens: what a vector inside the model would predict if the model ended there."""

from collections.abc import Sequence
from typing import get_args

import torch
from torch import Tensor

from recallscope.methods.arguments import check_choice, prompt_tokens, token_after
from recallscope.model.model import Model
from recallscope.model.sites import StreamSite
from recallscope.model.traces import capture


def logit_lens(model: Model, prompt: str, token: str | int, *, site: StreamSite = "resid_post") -> Tensor:
    """A token's log-probability when a site goes straight to the final norm, as [layers, positions].

    `token` is an id, or a text such as " Paris" whose first token after the prompt counts. The positions are
    those of `model.tokenize(prompt)`. At `resid_post`, the last layer gives the model's own prediction.
    """
    tokens = prompt_tokens(model, prompt)
    check_choice("site", site, get_args(StreamSite))
    wanted = token_after(model, prompt, token, "token")
    (seen,) = capture(model, [tokens], [range(len(tokens))], [site])
    return lens(model, seen[site], [wanted])[..., 0]


@torch.no_grad()
def lens(model: Model, streams: Tensor, tokens: Sequence[int]) -> Tensor:
    """The log-probabilities of some tokens, [..., tokens], after the final norm and the unembedding."""
    parts = []
    for rows in streams.flatten(0, -2).split(model.logit_rows):
        logits = model.unembed(rows)
        parts.append((logits[:, list(tokens)] - logits.logsumexp(-1, keepdim=True)).cpu())
    return torch.cat(parts).view(*streams.shape[:-1], len(tokens))
