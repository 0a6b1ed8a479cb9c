"""Each method that trains nothing: our result, and that of its plain reference."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

import recallscope
from recallscope.config.twohop import AttributionMethod, Locate
from recallscope.methods.direct_path import direct_effects
from recallscope.methods.localizers import localize
from recallscope.model.activation_patching import patch_activations
from recallscope.model.generation import Request, Stage, generate, next_log_odds
from recallscope.model.model import Model
from recallscope.model.neurons import Edit
from recallscope.model.patching import knock_out, read
from recallscope.model.traces import compute_prefix
from tests.methods import hooks
from tests.methods import test_bridge_effects as bridge
from tests.methods import test_localizers as localizers
from tests.methods.hooks import OTHER, PROMPT
from tests.methods.test_direct_path import frozen_log_odds
from tests.model import test_activation_patching as cells
from tests.model.test_patching import hooked

Compared = tuple[Any, Any]
"""Ours, then the reference's: tensors, or lists of numbers."""
_TARGET, _STEPS, _REPLY = 50, 8, 4


def lens(model: Model, plain: Any) -> Compared:
    return recallscope.logit_lens(model, PROMPT, _TARGET), hooks.lens(plain, model.encode(PROMPT), _TARGET)


def attribution(method: AttributionMethod, model: Model, plain: Any) -> Compared:
    """Prompts of unequal length behind one prefix. In bfloat16 a tie could decide the greedy tokens."""
    greedy = model.dtype == torch.float32
    probes = localizers.probes_for(model, localizers.EXAMPLE, answer=" the book")[:2]
    settings = Locate(
        method=method, steps=_STEPS, answer_prefix="greedy" if greedy else "gold", keep_unconverged=True
    )
    prefix = compute_prefix(model, model.encode(localizers.EXAMPLE))
    (found,) = localize(model, "integrated_gradients", [probes], settings, prefix)
    expected = []
    for probe in probes:
        said = hooks.reply(plain, probe.prompt, len(probe.answer)) if greedy else probe.answer
        each = [
            hooks.attribution(plain, probe.prompt + said[:step], token, _STEPS)[0]
            for step, token in enumerate(probe.answer)
        ]
        expected.append(torch.stack(each).mean(0))
    return torch.stack([each.scores for each in found]), torch.stack(expected)


def localizer(name: str, model: Model, plain: Any) -> Compared:
    probes = localizers.probes_for(model, localizers.EXAMPLE)
    ours, probe = localize(model, name, [probes], Locate())[0][0].scores, probes[0]
    if name == "mask":
        return ours, localizers.plain_mask(plain, probe, ours.shape)
    if name == "direct":
        return ours, localizers.plain_direct(plain, probe.prompt, probe.answer[0], model.neurons)
    ones = torch.ones(ours.shape, requires_grad=True)
    logits, _ = localizers.scaled_logits(plain, probe.prompt, ones, probe.subject)
    return ours, torch.autograd.grad(logits[probe.answer[0]] - logits[list(probe.rivals)].mean(), ones)[0]


def path_patching(model: Model, plain: Any) -> Compared:
    clean, other = model.encode(PROMPT), model.encode(OTHER)
    target = int(hooked(plain, clean)[0].argmax())
    ours = recallscope.path_patch(model, PROMPT, OTHER, target)[:, 0]
    return ours, hooks.first_heads_patched(plain, clean, other, target)


def knockout(model: Model, plain: Any) -> Compared:
    tokens = model.encode(PROMPT)
    reading, sets = read(model, tokens, 1), torch.zeros(1, model.layers, model.heads, dtype=torch.bool)
    sets[0, 1] = True
    seen = [hooked(plain, tokens[: end + 1])[1][1, "heads"] for end in range(1, len(tokens))]
    expected, _ = hooked(plain, tokens[:6], {(1, "heads"): torch.stack(seen).mean(0)})
    return knock_out(model, reading, 5, sets)[0], expected


def activation_patching(model: Model, plain: Any) -> Compared:
    ours = patch_activations(model, cells.CLEAN, cells.OTHER, _TARGET, site="attn_out")
    return ours, cells.hooked_map(plain, cells.CLEAN, cells.OTHER, "attn_out")[..., _TARGET]


def bridge_effects(model: Model, plain: Any) -> Compared:
    names, layers = (bridge.OWN, bridge.DONOR), range(2)
    ours = recallscope.bridge_effects(model, bridge.PROMPT, *names, placebo=bridge.PLACEBO, layers=layers)
    expected = bridge.by_plain_hooks(model, plain, *names, "subject", layers)
    return [getattr(ours, path) for path in expected], list(expected.values())


def _edited_requests(model: Model) -> list[Request]:
    """The prompts differ in length after a start that they share, and each row has its own edit."""
    start = len(model.encode(localizers.EXAMPLE))
    edits = [Edit(((0, 3), (0, 4), (2, 9)), 20.0, start), Edit(((1, 5), (2, 7)), -20.0, start)]
    prompts = [tuple(model.encode(localizers.EXAMPLE + text)) for text in (PROMPT, OTHER)]
    return [Request(tokens, edit) for tokens in prompts for edit in edits]


@torch.no_grad()
def _edited_logits(model: Model, plain: Any, request: Request, said: list[int]) -> Tensor:
    assert request.edit
    multipliers, tokens = torch.ones(model.layers, model.neurons), [*request.tokens, *said]
    multipliers[tuple(zip(*request.edit.neurons, strict=True))] = request.edit.factor
    logits: Tensor = localizers.scaled_logits(plain, tokens, multipliers, range(request.edit.start, 10**6))[0]
    return logits


def generation(model: Model, plain: Any) -> Compared:
    """The reference's logit of each token that we wrote, against its highest. A tie may fall either way."""
    requests, chosen, highest = _edited_requests(model), [], []
    for request, reply in zip(requests, generate(model, requests, [Stage(_REPLY)]), strict=True):
        for step, token in enumerate([*reply.tokens, model.tokenizer.eos_token_id][:_REPLY]):
            logits = _edited_logits(model, plain, request, reply.tokens[:step])
            chosen.append(float(logits[token]))
            highest.append(float(logits.max()))
    return chosen, highest


def log_odds(model: Model, plain: Any) -> Compared:
    requests = _edited_requests(model)
    expected = [_edited_logits(model, plain, each, []).softmax(-1)[_TARGET].logit() for each in requests]
    return next_log_odds(model, requests, [_TARGET] * len(requests)), torch.stack(expected)


def direct_effect(model: Model, plain: Any) -> Compared:
    requests = _edited_requests(model)
    expected = [frozen_log_odds(plain, each.tokens, each.edit, _TARGET) for each in requests]
    return direct_effects(model, requests, [_TARGET] * len(requests)), expected


def promoted_tokens(model: Model, plain: Any) -> Compared:
    ours = recallscope.promoted_tokens(model, [(0, 7)])
    return ours.logit.tolist(), hooks.promotion(plain, 0, 7)[ours.token_id.tolist()]


COMPARISONS: dict[str, Callable[[Model, Any], Compared]] = {
    "logit lens": lens,
    "exact attribution": partial(attribution, "exact"),
    "adaptive attribution": partial(attribution, "adaptive"),
    **{f"localizer {name}": partial(localizer, name) for name in ("contrast", "mask", "direct")},
    "path patching": path_patching,
    "knockout of heads": knockout,
    "activation patching": activation_patching,
    "bridge effects": bridge_effects,
    "edited generation": generation,
    "edited log-odds": log_odds,
    "direct effect of an edit": direct_effect,
    "promoted tokens": promoted_tokens,
}
