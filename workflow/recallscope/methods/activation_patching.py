"""Activation patching between two prompts."""

from typing import get_args

from torch import Tensor

from recallscope.methods.arguments import check_choice, prompt_tokens, token_after
from recallscope.model.activation_patching import patch_activations
from recallscope.model.model import Model
from recallscope.model.sites import StreamSite


def activation_patch(
    model: Model,
    clean_prompt: str,
    counterfactual_prompt: str,
    target: str | int,
    *,
    rival: str | int | None = None,
    site: StreamSite = "resid_post",
) -> Tensor:
    """What each layer and position does to the next token, as [layers, positions].

    The clean prompt is run with one activation, at one layer and position, set to its value in the
    counterfactual prompt. All that follows is recomputed. The score is the target's logit, patched minus
    clean, so a place that supports the target is negative. The prompts must have equally many tokens, and
    the positions are those of `model.tokenize(clean_prompt)`.

    `target` is a token id, or a text such as " Paris" whose first token counts. With a `rival` the metric is
    the difference of the two logits. To restore clean activations in a corrupted run, swap the prompts.
    """
    tokens = prompt_tokens(model, clean_prompt, "clean_prompt")
    others = prompt_tokens(model, counterfactual_prompt, "counterfactual_prompt")
    check_choice("site", site, get_args(StreamSite))
    wanted = token_after(model, clean_prompt, target, "target")
    against = None if rival is None else token_after(model, clean_prompt, rival, "rival")
    return patch_activations(model, tokens, others, wanted, against, site=site)
