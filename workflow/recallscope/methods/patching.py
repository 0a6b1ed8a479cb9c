"""Path patching between two prompts."""

from typing import Literal, get_args

import torch
from torch import Tensor

from recallscope.config.models import Mode
from recallscope.errors import RecallscopeError
from recallscope.methods.arguments import check_choice, prompt_tokens, token_after
from recallscope.model.model import Model
from recallscope.model.patching import last_state, patch, read

Component = Literal["heads", "mlps"]


@torch.no_grad()
def path_patch(
    model: Model,
    clean_prompt: str,
    counterfactual_prompt: str,
    target: str | int | None = None,
    *,
    rival: str | int | None = None,
    mode: Mode = "through_mlps",
    component: Component = "heads",
) -> Tensor:
    """Each head's effect on the next token, [layers, heads]; or each MLP's, [layers].

    One component gets the output that it has at the counterfactual prompt's last position, while every
    other head keeps its clean one. The score is (patched − clean) / |clean| of the target's logit, so a
    component that supports the target is negative. The prompts may differ in length.

    `target` is a token id, or a text such as " Paris" whose first token counts; by default it is what the
    clean prompt predicts. With a `rival` the metric is the difference of the two logits. `through_mlps`
    recomputes the later MLPs, and `direct` freezes them.
    """
    tokens = prompt_tokens(model, clean_prompt, "clean_prompt")
    others = prompt_tokens(model, counterfactual_prompt, "counterfactual_prompt")
    model.anatomy.require_parts("Path patching")
    check_choice("mode", mode, get_args(Mode))
    check_choice("component", component, get_args(Component))
    wanted = None if target is None else token_after(model, clean_prompt, target, "target")
    against = None if rival is None else token_after(model, clean_prompt, rival, "rival")
    reading = read(model, tokens, len(tokens) - 1)
    clean = reading.at(len(tokens) - 1)
    if wanted is None:
        wanted = int(model.unembed(clean["resid_post"][-1]).argmax())
    if wanted == against:
        raise RecallscopeError("The target and the rival begin with the same token.")
    other = last_state(model, others, reading.prefix)
    effects = patch(model, clean, other, wanted, against, mode)
    return effects.heads if component == "heads" else effects.mlps
