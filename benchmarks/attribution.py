"""Attribution on 40-token prompts with 20 steps, beside Captum and the plain loop.

We take a fact's five paraphrases as one batch, as the workflow does, and also one prompt alone. The peers
need a minute for each, so they take the first.
"""

from functools import partial
from typing import Any

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from benchmarks.common import compare, exact_flop, gap, load_both, matmul_rate, require, timed
from recallscope.config.twohop import AttributionMethod
from recallscope.methods.attribution import attribute_tokens
from recallscope.model.anatomy import dissect

STEPS, LENGTH = 20, 40
# Each has examples of its own, so that no work can be shared between them.
_CASES = [
    ("Peru", "Lima", "What is the capital of Japan?"),
    ("Kenya", "Nairobi", "Which city is the capital of Japan?"),
    ("Norway", "Oslo", "Name the capital of Japan."),
    ("Cuba", "Havana", "Where is the seat of Japan's government?"),
    ("Spain", "Madrid", "What is Japan's capital city?"),
]


def captum_scores(hf: Any, tokens: list[int], target: int, steps: int = STEPS) -> Tensor:
    """Layer by layer, with the steps as one batch and logits for the last position alone."""
    downs, values, hooks = [layer.down for layer in dissect(hf).layers], [], []
    for down in downs:
        hooks.append(down.register_forward_pre_hook(lambda _, inputs: values.append(inputs[0][:, -1])))
    hf(torch.tensor([tokens]), logits_to_keep=1)
    for hook in hooks:
        hook.remove()

    def probabilities(down: torch.nn.Module, neurons: Tensor) -> Any:
        def put(_: torch.nn.Module, inputs: tuple[Tensor]) -> Tensor:
            return torch.cat([inputs[0][:, :-1], neurons[:, None]], 1)

        with down.register_forward_pre_hook(put):
            batch = torch.tensor([tokens] * len(neurons))
            return hf(batch, logits_to_keep=1, use_cache=False).logits[:, -1].softmax(-1)

    methods = [IntegratedGradients(partial(probabilities, down)) for down in downs]
    options = {"target": target, "n_steps": steps, "method": "riemann_right"}
    return torch.cat(
        [m.attribute(value, **options) for m, value in zip(methods, values, strict=True)]
    ).float()


def main() -> None:
    model, peer = load_both()
    asked = []
    for country, capital, question in _CASES:
        example = f"Question: What is the capital of {country}?\nAnswer: {capital}\n"
        prompt, answer = model.encode_answer(f"{example * 4}Question: {question}\nAnswer:", " Tokyo")
        asked.append((prompt[-LENGTH:], answer))
    theirs, captum = timed(lambda: captum_scores(peer, asked[0][0], asked[0][1][0]))
    (looped,), loop = timed(lambda: attribute_tokens(model, asked[:1], STEPS, "reference"))
    require(gap(looped.scores, theirs) < 1e-3, "the plain loop agrees with Captum")
    goals: list[tuple[AttributionMethod, float, float]] = [("exact", 35, 1e-3), ("adaptive", 100, 1e-2)]
    for method, goal, tolerance in goals:
        found, together = timed(partial(attribute_tokens, model, asked, STEPS, method), 3)
        _, alone = timed(partial(attribute_tokens, model, asked[:1], STEPS, method), 3)
        each = together / len(asked)
        compare(f"{method} attribution against Captum, a prompt of five", captum, each, goal)
        compare(f"{method} attribution against Captum, one prompt alone", captum, alone, goal)
        print(f"  largest difference: {gap(found[0].scores, theirs):.1e} of the top score")
        require(gap(found[0].scores, theirs) < tolerance, f"{method} agrees with Captum")
        if method == "exact":
            compare("exact attribution against the plain loop, one prompt alone", loop, alone, 25)
            rate = exact_flop(model, STEPS, LENGTH) / each
            for name, multiply in [("torch's default", torch.mm), ("oneDNN", None)]:
                host = matmul_rate(model, 2048, multiply) if multiply else matmul_rate(model, 2048)
                print(
                    f"  {rate / 1e9:.0f} GFLOP/s: {rate / host:.0%} of {name} at {host / 1e9:.0f} (goal 70%)"
                )


if __name__ == "__main__":
    main()
