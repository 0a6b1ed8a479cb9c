"""Each method in bfloat16 against float32: `python -m benchmarks.precision`."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import torch
from scipy.stats import spearmanr
from torch import Tensor, nn

import recallscope
from benchmarks.common import require
from recallscope.config.twohop import Selection
from recallscope.model.batching import reuse_freed_memory
from recallscope.model.linear import Linear
from recallscope.model.model import Model

ITEMS = (
    ("The capital of {} is", "Japan", "France", " Tokyo", " Paris"),
    ("In {} most people speak", "Brazil", "Austria", " Portuguese", " German"),
    ("{} is a city in the country of", "Milan", "Munich", " Italy", " Germany"),
    ("The chemical symbol for {} is", "gold", "iron", " Au", " Fe"),
)
"""A frame, its clean and counterfactual subject, and their answers."""
START = "Here is a fact."
GOALS = {"path patching, through MLPs: Spearman": 0.95, "attribution: Jaccard of the neurons": 0.85}


class RoundedLinear(Linear):
    """Sums in float32 and rounds the result, as bfloat16 hardware does. Other CPUs are far slower at it."""

    def forward(self, input: Tensor) -> Tensor:
        bias = None if self.bias is None else self.bias.float()
        return nn.functional.linear(input.float(), self.weight.float(), bias).to(input.dtype)


def measurements(name: str, dtype: str, device: str, count: int) -> list[dict[str, Any]]:
    model = recallscope.load_model(name, dtype, device)
    if model.dtype == torch.bfloat16 and model.device.type == "cpu":
        for module in (module for block in model.anatomy.blocks for module in block.modules()):
            if type(module) is Linear:
                module.__class__ = RoundedLinear
    return [measure(model, *item) for item in ITEMS[:count]]


def measure(model: Model, frame: str, own: str, other: str, target: str, rival: str) -> dict[str, Any]:
    clean, changed = (f"{START} {frame.format(subject)}" for subject in (own, other))
    asked = model, clean, changed, target
    return {
        "path patching, through MLPs": recallscope.path_patch(*asked),
        "path patching, direct": recallscope.path_patch(*asked, mode="direct"),
        "activation patching": recallscope.activation_patch(*asked, rival=rival, site="attn_out"),
        "attribution": recallscope.attribute(model, clean, target, skip_layers=[0]),
        "logit lens": recallscope.logit_lens(model, clean, target),
        "generation": recallscope.generate(model, clean, max_tokens=8),
    }


def agreement(method: str, found: Any, exact: Any) -> Iterator[tuple[str, float]]:
    if method == "generation":
        if found != exact:
            print(f"bfloat16 writes {found!r}, and float32 {exact!r}")
        yield "same reply", found == exact
    elif method == "logit lens":
        yield "mean difference in nats", float((found - exact).abs().mean())
    elif method == "attribution":
        ours, theirs = (scores > Selection().threshold * scores.max() for scores in (found, exact))
        yield "Jaccard of the neurons", float((ours & theirs).sum() / (ours | theirs).sum())
    else:
        found, exact = found[exact != 0], exact[exact != 0]
        yield "Spearman", spearmanr(found, exact).statistic
        yield "wrong signs", float((found.sign() != exact.sign()).float().mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-360M-Instruct")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--items", type=int, default=len(ITEMS))
    options = parser.parse_args()
    reuse_freed_memory()
    runs = [
        measurements(options.model, each, options.device, options.items) for each in ("bfloat16", "float32")
    ]
    figures = defaultdict(list)
    for found, exact in zip(*runs, strict=True):
        for method in exact:
            for name, value in agreement(method, found[method], exact[method]):
                figures[f"{method}: {name}"].append(value)
    for name, values in figures.items():
        print(f"{name}: mean {fmean(values):.3f}, from {min(values):.3f} to {max(values):.3f}")
    for name, goal in GOALS.items():
        require(fmean(figures[name]) >= goal, f"{name} is below {goal}")


if __name__ == "__main__":
    main()
