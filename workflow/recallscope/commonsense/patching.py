"""Path patching between two prompts."""

from typing import Literal, get_args

import torch
from torch import Tensor

from recallscope.config.commonsense import Mode
from recallscope.errors import RecallscopeError, suggest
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
    for name, value, choices in (
        ("mode", mode, get_args(Mode)),
        ("component", component, get_args(Component)),
    ):
        if value not in choices:
            raise RecallscopeError(f"There is no {name} {value!r}. {suggest(str(value), choices)}")
    if not (clean_prompt and counterfactual_prompt):
        raise RecallscopeError("Path patching needs two prompts that are not empty.")
    tokens = model.encode(clean_prompt)
    wanted, against = (_token(model, clean_prompt, tokens, each) for each in (target, rival))
    reading = read(model, tokens, len(tokens) - 1)
    clean = reading.at(len(tokens) - 1)
    if wanted is None:
        wanted = int(model.unembed(clean["resid_post"][-1]).argmax())
    if wanted == against:
        raise RecallscopeError("The target and the rival begin with the same token.")
    other = last_state(model, model.encode(counterfactual_prompt), reading.prefix)
    effects = patch(model, clean, other, wanted, against, mode)
    return effects.heads if component == "heads" else effects.mlps


def _token(model: Model, prompt: str, tokens: list[int], given: str | int | None) -> int | None:
    if isinstance(given, str):
        joint = model.encode(prompt + given)
        if joint[: len(tokens)] != tokens or len(joint) == len(tokens):
            raise RecallscopeError(
                f"{given!r} is no token of its own after the prompt. If the prompt ends in a space, move "
                "that to the start of the word."
            )
        if not model.decode(joint[len(tokens) :][:1]).strip() and given.strip():
            raise RecallscopeError(f"{given!r} begins with a blank token. Move the space to the prompt.")
        return joint[len(tokens)]
    if given is not None and not 0 <= given < model.vocabulary:
        raise RecallscopeError(f"{model.name} has no token {given}.")
    return given
