"""Path patching of all heads, beside one TransformerLens run per head.

python -m benchmarks.patching         # speed
python -m benchmarks.patching --ioi   # GPT-2's published heads for indirect objects
"""

import argparse
import random
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from statistics import median
from typing import Any

import torch
from torch import Tensor

from recallscope.loading import load_model
from recallscope.methods.patching import path_patch
from recallscope.model.model import Model

NAME_MOVERS, NEGATIVE_HEADS = {(9, 9), (9, 6), (10, 0)}, {(10, 7), (11, 10)}  # Wang et al. 2022
TOLERANCE = 1e-3  # of the top score
_NAMES = """
Mary John Tom Anna Paul Laura David Sarah Mark Emily James Kate Peter Alice Daniel Rachel Kevin Lisa Brian Amy
Eric Julia Adam Emma Jason Helen Scott Karen Ryan Nancy Steven Susan Andrew Linda Simon Maria Robert Jessica
Matthew Jennifer Richard Michelle Patrick Rebecca Charles Nicole Jacob Hannah
"""
_FRAMES = (
    "When {0} and {1} got to the station, {2} gave a ticket to",
    "After {0} and {1} walked to the market, {2} handed an apple to",
    "While {0} and {1} were waiting at the school, {2} gave a book to",
    "Yesterday {0} and {1} visited the museum. {2} gave a map to",
    "Once {0} and {1} had finished work at the office, {2} decided to give a cake to",
)


def load_peer(name: str) -> Any:
    from transformer_lens import TransformerBridge

    return TransformerBridge.boot_transformers(name, device="cpu")


@torch.no_grad()
def peer_scores(
    peer: Any, clean: list[int], other: list[int], metric: list[int], heads: Sequence[tuple[int, int]]
) -> Tensor:
    """One run for each head, with the other heads held at their clean outputs and one position unembedded.

    `metric` is the target, or the target and its rival.
    """
    names = [f"blocks.{layer}.attn.hook_z" for layer in range(peer.cfg.n_layers)]

    def measure(tokens: list[int], hook: Callable[..., Tensor | None]) -> float:
        hooks = [(name, partial(hook, index)) for index, name in enumerate(names)]
        logits = peer.run_with_hooks(torch.tensor([tokens]), fwd_hooks=hooks, logits_to_keep=1)[0, -1, metric]
        return float(logits[0] - logits[1:].sum())

    def keep(kept: dict[int, Tensor], layer: int, z: Tensor, hook: Any) -> None:
        kept[layer] = z[0, -1].clone()

    def hold(patched: tuple[int, int], layer: int, z: Tensor, hook: Any) -> Tensor:
        z[0, -1] = clean_heads[layer]
        if layer == patched[0]:
            z[0, -1, patched[1]] = other_heads[layer][patched[1]]
        return z

    clean_heads: dict[int, Tensor] = {}
    other_heads: dict[int, Tensor] = {}
    before = measure(clean, partial(keep, clean_heads))
    measure(other, partial(keep, other_heads))
    return torch.tensor([(measure(clean, partial(hold, head)) - before) / abs(before) for head in heads])


def indirect_object_prompts(count: int) -> Iterator[tuple[str, str, str, str]]:
    """(clean prompt, the same with three other names, the right name, the repeated one)"""
    draws = random.Random(0)
    for index in range(count):
        frame, (right, repeated, *others) = _FRAMES[index % len(_FRAMES)], draws.sample(_NAMES.split(), 5)
        order = (right, repeated) if index % 2 else (repeated, right)
        yield frame.format(*order, repeated), frame.format(*others), f" {right}", f" {repeated}"


def indirect_object_scores(model: Model, count: int) -> Tensor:
    """The mean change over the mean logit difference, as published: single ratios blow up near zero."""
    changes, differences = [], []
    for clean, other, right, rival in indirect_object_prompts(count):
        logits = model.hf(torch.tensor([model.encode(clean)]), logits_to_keep=1).logits[0, -1]
        differences.append(float(logits[model.encode(right)[0]] - logits[model.encode(rival)[0]]))
        changes.append(path_patch(model, clean, other, right, rival=rival) * abs(differences[-1]))
    return torch.stack(changes).sum(0) / sum(differences)


def ranked(scores: Tensor) -> list[tuple[int, int]]:
    """Heads from the most supporting to the most opposing."""
    return [divmod(index, scores.shape[1]) for index in scores.flatten().argsort().tolist()]


def report_agreement(ours: Tensor, theirs: Tensor) -> None:
    gap = float((ours.flatten() - theirs).abs().max() / theirs.abs().max())
    print(f"largest difference from TransformerLens: {gap:.1e} of the top score")
    if not gap < TOLERANCE:
        raise SystemExit("The results disagree.")


def check_indirect_objects() -> None:
    name = "openai-community/gpt2"
    model = load_model(name)
    scores = indirect_object_scores(model, 30)
    order = ranked(scores)
    for kind, heads in (("supporting", order[:5]), ("opposing", order[:-4:-1])):
        print(
            f"most {kind}:",
            ", ".join(f"{layer}.{head} ({scores[layer, head]:+.2f})" for layer, head in heads),
        )
    clean, other, right, rival = next(indirect_object_prompts(1))
    metric = [model.encode(word)[0] for word in (right, rival)]
    theirs = peer_scores(load_peer(name), model.encode(clean), model.encode(other), metric, sorted(order))
    report_agreement(path_patch(model, clean, other, right, rival=rival), theirs)
    if set(order[:3]) != NAME_MOVERS or set(order[-2:]) != NEGATIVE_HEADS:
        raise SystemExit("These are not the published heads.")


def time_all_heads(name: str, length: int) -> None:
    model, peer = load_model(name), load_peer(name)
    # The prompts part at their first word, so none of the work can be shared between them.
    prompts = [_prompt(model, country, length) for country in ("France", "Japan")]
    clean, other = map(model.encode, prompts)
    target = model.encode_answer(prompts[0], " Paris")[1][0]
    heads = list(product(range(model.layers), range(model.heads)))
    times = []
    for _ in range(4):  # the first is a warm-up
        start = time.perf_counter()
        ours = path_patch(model, prompts[0], prompts[1], target)
        times.append(time.perf_counter() - start)
    peer_scores(peer, clean, other, [target], heads[:1])
    start = time.perf_counter()
    theirs = peer_scores(peer, clean, other, [target], heads)
    slow, fast = time.perf_counter() - start, median(times[1:])
    print(f"{name}: {len(heads)} heads, {len(clean)} tokens, {torch.get_num_threads()} threads")
    print(f"TransformerLens {slow:.1f} s, recallscope {fast:.2f} s: {slow / fast:.0f}× (goal: 80×)")
    report_agreement(ours, theirs)


def _prompt(model: Model, country: str, length: int) -> str:
    start, end = f"{country} is where we went.", f" The capital of {country} is"
    filler = model.encode(" We walked along the river and talked about the old town." * length)
    return start + model.decode(filler[-max(length - len(model.encode(start + end)), 1) :], filler) + end


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--tokens", type=int, default=200)
    parser.add_argument("--ioi", action="store_true")
    arguments = parser.parse_args()
    if arguments.ioi:
        check_indirect_objects()
    else:
        time_all_heads(arguments.model, arguments.tokens)
