"""Attribution on 40-token prompts with 20 steps, beside Captum: `python -m benchmarks.attribution`.

We take a fact's five paraphrases as one batch, as the workflow does, and also one prompt alone. Captum needs
a minute for each, so it takes the first. Then `answer_prefix: greedy` runs beside `gold`.
"""

import argparse
from functools import partial
from typing import Any

import torch
from captum.attr import IntegratedGradients
from torch import Tensor

from benchmarks.common import compare, exact_flop, gap, load_both, matmul_rate, require, timed
from recallscope.config.twohop import AnswerPrefix, AttributionMethod, Prompts
from recallscope.methods.attribution import attribute_tokens
from recallscope.model.anatomy import dissect
from recallscope.model.linear import Multiply, onednn_product
from recallscope.model.model import Model
from recallscope.twohop.asking import Ask, Asker

STEPS, LENGTH = 20, 40
# Each has examples of its own, so that no work can be shared between them.
_CASES = [
    ("Peru", "Lima", "What is the capital of Japan?"),
    ("Kenya", "Nairobi", "Which city is the capital of Japan?"),
    ("Norway", "Oslo", "Name the capital of Japan."),
    ("Cuba", "Havana", "Where is the seat of Japan's government?"),
    ("Spain", "Madrid", "What is Japan's capital city?"),
]


def captum_scores(
    hf: Any, tokens: list[int], target: int, steps: int = STEPS, layers: slice = slice(None)
) -> Tensor:
    """Layer by layer, with the steps as one batch and logits for the last position alone."""
    downs, values, hooks = [layer.down for layer in dissect(hf).layers[layers]], [], []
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


def against_captum(model: Model, peer: Any, every: int) -> None:
    asked = []
    for country, capital, question in _CASES:
        example = f"Question: What is the capital of {country}?\nAnswer: {capital}\n"
        prompt, answer = model.encode_answer(f"{example * 4}Question: {question}\nAnswer:", " Tokyo")
        asked.append((prompt[-LENGTH:], answer))
    # A layer's time falls evenly with its depth, so evenly spaced ones stand for all.
    layers = slice(every // 2, None, every)
    theirs, captum = timed(lambda: captum_scores(peer, asked[0][0], asked[0][1][0], STEPS, layers))
    captum *= model.layers / len(theirs)
    goals: list[tuple[AttributionMethod, float, float]] = [("exact", 35, 1e-3), ("adaptive", 100, 1e-2)]
    for method, goal, tolerance in goals:
        (found,), alone = timed(partial(attribute_tokens, model, asked[:1], STEPS, method), 3)
        each = timed(partial(attribute_tokens, model, asked, STEPS, method))[1] / len(asked)
        compare(f"{method} attribution against Captum, a prompt of five", captum, each, goal)
        compare(f"{method} attribution against Captum, one prompt alone", captum, alone, goal)
        difference = gap(found.scores[layers], theirs)
        print(f"  largest difference: {difference:.1e} of the top score")
        require(difference < tolerance, f"{method} agrees with Captum")
        if method == "exact":
            rate = exact_flop(model, STEPS, LENGTH) / each
            kernels: dict[str, Multiply] = {"torch's default": torch.mm, "oneDNN": onednn_product}
            for name, multiply in kernels.items():
                host = matmul_rate(model, 2048, multiply)
                print(
                    f"  {rate / 1e9:.0f} GFLOP/s: {rate / host:.0%} of {name} at {host / 1e9:.0f} (goal 80%)"
                )


def greedy_against_gold(model: Model) -> None:
    """As the workflow runs a fact: its paraphrases after the worked examples, with the gaps."""
    asker = Asker(model, Prompts(), "no_cot")
    questions = [question.replace("Japan", "Argentina") for *_, question in _CASES]
    asked = [model.encode_answer(asker.prompt(Ask(each)).text, " Buenos Aires") for each in questions]
    run = partial(attribute_tokens, model, asked, STEPS, "adaptive", prefix=asker.prefix, gaps=True)
    prefixes: list[AnswerPrefix] = ["gold", "greedy"]
    gold, greedy = (timed(partial(run, each))[1] for each in prefixes)
    print(f"a fact of {len(asked[0][1])} answer tokens: gold {gold:.1f} s, greedy {greedy:.1f} s")
    print(f"  greedy takes {greedy / gold - 1:+.0%} (goal +15%)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, help="Captum takes every so many layers")
    options = parser.parse_args()
    model, peer = load_both()
    against_captum(model, peer, options.every)
    greedy_against_gold(model)


if __name__ == "__main__":
    main()
