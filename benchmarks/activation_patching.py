"""A layer × position map, beside a TransformerLens run per cell: `python -m benchmarks.activation_patching`.

The peer gets only the cells from the prompts' first difference on, and unembeds one position. Each side runs
in a process of its own, so that its peak memory is its own. Ours also runs on longer prompts, to show how
its memory grows.
"""

import argparse
import multiprocessing
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import torch
from torch import Tensor

from benchmarks.common import SMALL, compare, require, timed
from benchmarks.patching import load_peer, report_agreement
from recallscope.distributed.team import Team
from recallscope.loading import load_model
from recallscope.methods.activation_patching import activation_patch
from recallscope.model.batching import cache_bytes, reuse_freed_memory
from recallscope.model.model import Model, common_length

END = " {} was the next stop and the capital of that country is"
WORDS = " Paris", " Tokyo"
LONGER = 3
CPU = Team(torch.device("cpu"))


class MapRun(NamedTuple):
    effects: list[Any]
    seconds: float
    cpu_seconds: float
    peak_gb: float


class Pair(NamedTuple):
    clean: list[int]
    other: list[int]
    target: int
    rival: int


@torch.no_grad()
def peer_effects(peer: Any, pair: Pair, cells: Sequence[tuple[int, int]], site: str = "resid_post") -> Tensor:
    names = [f"blocks.{layer}.hook_{site}" for layer in range(peer.cfg.n_layers)]
    kept: dict[int, Tensor] = {}

    def measure(tokens: list[int], hooks: list[tuple[str, Callable[..., Tensor | None]]]) -> float:
        logits = peer.run_with_hooks(torch.tensor([tokens]), fwd_hooks=hooks, logits_to_keep=1)[0, -1]
        return float(logits[pair.target] - logits[pair.rival])

    def keep(layer: int, value: Tensor, hook: Any) -> None:
        kept[layer] = value[0].clone()

    def patch(layer: int, position: int, value: Tensor, hook: Any) -> Tensor:
        value[0, position] = kept[layer][position]
        return value

    measure(pair.other, [(name, partial(keep, layer)) for layer, name in enumerate(names)])
    patched = [measure(pair.clean, [(names[cell[0]], partial(patch, *cell))]) for cell in cells]
    return torch.tensor(patched) - measure(pair.clean, [])


def prompts(model: Model, length: int) -> list[str]:
    filler = model.encode(" We walked along the river and talked about the old town." * length)
    start = model.decode(filler[len(model.encode(END.format("France"))) - length :])
    return [start + END.format(country) for country in ("France", "Japan")]


def measured(work: Callable[[], Tensor], repeats: int = 1) -> MapRun:
    start = time.process_time()
    effects, seconds = timed(work, repeats)
    return MapRun(effects.tolist(), seconds, (time.process_time() - start) / repeats, CPU.peak_gb())


def run_ours(name: str, length: int, repeats: int) -> tuple[MapRun, Pair, float]:
    """Also the tokens, and the gigabytes of one prompt's keys and values."""
    reuse_freed_memory()
    model = load_model(name)
    (clean, other), (target, rival) = prompts(model, length), WORDS
    activation_patch(model, "France", "Japan", target)  # a warm-up
    run = measured(lambda: activation_patch(model, clean, other, target, rival=rival), repeats)
    pair = Pair(model.encode(clean), model.encode(other), model.encode(target)[-1], model.encode(rival)[-1])
    return run, pair, cache_bytes(model, length) / 1e9


def run_peer(name: str, pair: Pair, cells: list[tuple[int, int]]) -> MapRun:
    reuse_freed_memory()
    peer = load_peer(name)
    peer_effects(peer, pair, [])  # a warm-up
    return measured(lambda: peer_effects(peer, pair, cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=SMALL)
    parser.add_argument("--tokens", type=int, default=200)
    parser.add_argument("--sample", type=int, help="give the peer this many cells, and scale its time up")
    options = parser.parse_args()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        ours, pair, _ = fresh.submit(run_ours, options.model, options.tokens, 3).result()
        longer, _, keys_gb = fresh.submit(run_ours, options.model, LONGER * options.tokens, 1).result()
        first, effects = common_length([pair.clean, pair.other]), torch.tensor(ours.effects)
        cells = list(product(range(len(effects)), range(first, len(pair.clean))))
        given = random.Random(0).sample(cells, min(options.sample or len(cells), len(cells)))
        theirs = fresh.submit(run_peer, options.model, pair, given).result()
    print(
        f"{options.model}: {len(pair.clean)} tokens that differ {len(pair.clean) - first} from the end, "
        f"{len(cells)} cells ({len(given)} run by the peer), {torch.get_num_threads()} threads"
    )
    scale = (len(cells) + 2) / (len(given) + 2)  # the peer also runs each prompt once unpatched
    compare("activation patching", theirs.seconds * scale, ours.seconds, 40)
    compare("  in CPU time", theirs.cpu_seconds * scale, ours.cpu_seconds, 40)
    print(f"peak memory: peer {theirs.peak_gb:.2f} GB, recallscope {ours.peak_gb:.2f} GB")
    print(
        f"with prompts {LONGER} times as long: {longer.seconds:.2f} s and {longer.peak_gb:.2f} GB, where a "
        f"copy of the keys and values for each cell would take {len(cells) * keys_gb:.1f} GB"
    )
    found, expected = effects[torch.tensor(given).unbind(1)], torch.tensor(theirs.effects)
    report_agreement(found, expected)
    print(f"in logits: {(found - expected).abs().max():.1e}")
    require(torch.allclose(found, expected, rtol=0, atol=1e-3), "the results disagree")


if __name__ == "__main__":
    main()
