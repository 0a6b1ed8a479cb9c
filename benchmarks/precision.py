"""Each method in bfloat16 against float32: `python -m benchmarks.precision`."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from math import nan
from statistics import fmean
from typing import Any

import torch
from scipy.stats import spearmanr
from torch import Tensor

import recallscope
from benchmarks.common import require
from recallscope.config.twohop import Selection
from recallscope.methods.direct_path import direct_effects
from recallscope.model.batching import reuse_freed_memory
from recallscope.model.generation import Request
from recallscope.model.model import Model
from recallscope.model.neurons import Edit

ITEMS = (
    ("The capital of {} is", "Japan", "France", " Tokyo", " Paris"),
    ("In {} most people speak", "Brazil", "Austria", " Portuguese", " German"),
    ("{} is a city in the country of", "Milan", "Munich", " Italy", " Germany"),
    ("The chemical symbol for {} is", "gold", "iron", " Au", " Fe"),
)
"""A frame, its clean and counterfactual subject, and their answers."""
CHAINS = (
    ("The capital of the country where {} lies is", ("Osaka", "Japan", "Tokyo"), ("Milan", "Italy", "Rome")),
    (
        "The capital of the country where {} lies is",
        ("Lyon", "France", "Paris"),
        ("Munich", "Germany", "Berlin"),
    ),
    ("In the country of {} people speak", ("Naples", "Italy", "Italian"), ("Kyoto", "Japan", "Japanese")),
    ("In the country of {} people speak", ("Hamburg", "Germany", "German"), ("Seville", "Spain", "Spanish")),
)
"""A frame, and its own and its donor's (subject, bridge, answer)."""
START = "Here is a fact."
GOALS = {"path patching, through MLPs: Spearman": 0.95} | {
    f"{name}: Jaccard of the neurons": 0.85 for name in ("attribution", "contrast", "mask", "direct")
}


def measurements(options: argparse.Namespace, dtype: str, edits: dict[str, Edit]) -> list[dict[str, Any]]:
    model = recallscope.load_model(options.model, dtype, options.device)
    found = [
        methods(model, edits, *item) | {"bridge effects": partial(bridge_effects, model, *chain)}
        for item, chain in zip(ITEMS[: options.items], CHAINS, strict=False)
    ]
    unknown = set(options.only) - set(found[0])
    require(not unknown, f"--only takes some of {list(found[0])}")
    return [{name: each[name]() for name in options.only or each} for each in found]


def methods(
    model: Model, edits: dict[str, Edit], frame: str, own: str, other: str, target: str, rival: str
) -> dict[str, Callable[[], Any]]:
    clean, changed = (f"{START} {frame.format(subject)}" for subject in (own, other))
    asked = model, clean, changed, target
    find = partial(recallscope.find_neurons, model, clean, target, subject=own, rivals={other: rival})

    def neurons(localizer: str, top: int | None = None) -> set[tuple[int, int]]:
        table = find(localizer=localizer, top=top)
        return set(zip(table.layer.tolist(), table.neuron.tolist(), strict=True))

    def direct_effect() -> Tensor:
        """Of suppressing the same neurons in both types: those that the first run finds."""
        if clean not in edits:
            edits[clean] = Edit(tuple(neurons("direct", 20)), 0.0)
        prompt, answer = model.encode_answer(clean, target)
        return torch.tensor(direct_effects(model, [Request(tuple(prompt), edits[clean])], answer[:1]))

    return {
        "path patching, through MLPs": partial(recallscope.path_patch, *asked),
        "path patching, direct": partial(recallscope.path_patch, *asked, mode="direct"),
        "activation patching": partial(recallscope.activation_patch, *asked, rival=rival, site="attn_out"),
        "attribution": partial(recallscope.attribute, model, clean, target, skip_layers=[0]),
        **{name: partial(neurons, name) for name in ("contrast", "mask", "direct")},
        "direct effect": direct_effect,
        "logit lens": partial(recallscope.logit_lens, model, clean, target),
        "generation": partial(recallscope.generate, model, clean, max_tokens=8),
    }


def bridge_effects(model: Model, frame: str, own: tuple[str, ...], donor: tuple[str, ...]) -> Tensor:
    found = recallscope.bridge_effects(model, f"{START} {frame.format(own[0])}", own, donor)
    return torch.tensor([found.total, found.bridge, found.answer, found.bridge_alone])


def agreement(method: str, found: Any, exact: Any) -> Iterator[tuple[str, float]]:
    if method == "generation":
        if found != exact:
            print(f"bfloat16 writes {found!r}, and float32 {exact!r}")
        yield "same reply", found == exact
    elif method in ("logit lens", "direct effect", "bridge effects"):
        yield "mean difference in nats", float((found - exact).abs().mean())
        yield "mean size in nats", float(exact.abs().mean())
    elif isinstance(exact, set):
        yield "Jaccard of the neurons", len(found & exact) / len(found | exact) if found | exact else nan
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
    parser.add_argument("--only", nargs="+", default=[], metavar="METHOD")
    options = parser.parse_args()
    reuse_freed_memory()
    edits: dict[str, Edit] = {}
    runs = [measurements(options, dtype, edits) for dtype in ("float32", "bfloat16")]
    figures = defaultdict(list)
    for exact, found in zip(*runs, strict=True):
        for method in exact:
            for name, value in agreement(method, found[method], exact[method]):
                figures[f"{method}: {name}"].append(value)
    for name, values in figures.items():
        print(f"{name}: mean {fmean(values):.3f}, from {min(values):.3f} to {max(values):.3f}")
    for name, goal in GOALS.items():
        require(name not in figures or fmean(figures[name]) >= goal, f"{name} is below {goal}")


if __name__ == "__main__":
    main()
