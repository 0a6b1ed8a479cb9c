"""One SSFT step against gradient masks on whole matrices: `python -m benchmarks.tuning`.

Each side runs in a process of its own, so that its peak memory is its own. The peer is transformers with
fused attention, logits for the scored positions only, and gradients for the chosen layers' matrices only.
All samples have one length, so it loses nothing to padding. It also runs on our matrix kernel, to show how
much of the ratio is the method's.
"""

import argparse
import multiprocessing
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AutoModelForCausalLM
from transformers.utils.logging import disable_progress_bar

from recallscope.config.tuning import Hardware, OptimizerSettings
from recallscope.distributed.team import Team
from recallscope.loading import load_model
from recallscope.model.likelihood import Likelihood, Sample
from recallscope.model.linear import accelerate_linears
from recallscope.services.hub import fetch_model
from recallscope.tuning.components import Components
from recallscope.tuning.parameters import make_trainable
from recallscope.tuning.training import Trainer

Step = Callable[[], tuple[float, float]]
"""Trains on the batch once, and returns the loss and the gradient's norm."""
TRAINING, CPU = OptimizerSettings(), Team(torch.device("cpu"))
QUESTION, SCORED = 20, 40
OURS, MASKS, MASKS_ON_OUR_KERNEL = "recallscope", "gradient masks", "gradient masks, on our matrix kernel"


class Result(NamedTuple):
    seconds: float
    peak_gb: float
    values: list[tuple[float, float]]


def workload(config: Any, options: argparse.Namespace) -> tuple[Components, list[Sample]]:
    """Components from the upper half of the layers, where the paper finds them, and random tokens."""
    random, layers = np.random.default_rng(0), range(config.num_hidden_layers // 2, config.num_hidden_layers)
    heads = [(layer, head) for layer in layers for head in range(config.num_attention_heads)]
    components = Components(
        tuple(heads[index] for index in random.permutation(len(heads))[: options.heads]),
        tuple(random.permutation(layers)[: options.mlps].tolist()),
    )
    prefix = random.integers(config.vocab_size, size=options.prefix).tolist()
    own = random.integers(config.vocab_size, size=(options.batch, QUESTION + SCORED)).tolist()
    return components, [Sample((*prefix, *tokens), SCORED) for tokens in own]


def our_step(options: argparse.Namespace) -> Step:
    model = load_model(options.model)
    components, samples = workload(model.hf.config, options)
    make_trainable(model, "ssft", components, shared_keys=True, seed=0)
    rate = TRAINING.learning_rate
    trainer = Trainer(Likelihood(model), TRAINING, rate, Hardware(micro_batch=options.batch), CPU)
    return lambda: trainer.step(samples, rate)


def masked_step(options: argparse.Namespace, our_kernel: bool) -> Step:
    hf = AutoModelForCausalLM.from_pretrained(fetch_model(options.model)[0], dtype=torch.float32)
    hf.eval().requires_grad_(False)
    if our_kernel:
        accelerate_linears(hf)
    components, samples = workload(hf.config, options)
    heads, groups = hf.config.num_attention_heads, hf.config.num_key_value_heads
    masks: dict[torch.Tensor, torch.Tensor] = {}

    def mask(projection: Any) -> torch.Tensor:
        return masks.setdefault(
            projection.weight.requires_grad_(), torch.zeros_like(projection.weight).bool()
        )

    for layer, head in components.heads:
        attention = hf.model.layers[layer].self_attn
        mask(attention.q_proj).view(heads, -1)[head] = True
        mask(attention.o_proj).view(hf.config.hidden_size, heads, -1)[:, head] = True
        for projection in (attention.k_proj, attention.v_proj):
            mask(projection).view(groups, -1)[head * groups // heads] = True
    for layer in components.mlps:
        hf.model.layers[layer].mlp.requires_grad_()
    parameters = [parameter for parameter in hf.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, TRAINING.learning_rate, weight_decay=0)
    tokens = torch.tensor([sample.tokens for sample in samples])

    def step() -> tuple[float, float]:
        logits = hf(tokens[:, :-1], logits_to_keep=SCORED, use_cache=False).logits
        loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens[:, -SCORED:].flatten())
        loss.backward()
        for weight, kept in masks.items():
            assert weight.grad is not None
            weight.grad *= kept
        norm = torch.nn.utils.clip_grad_norm_(parameters, TRAINING.clip)
        optimiser.step()
        optimiser.zero_grad()
        return loss.item(), norm.item()

    return step


def measure(side: str, options: argparse.Namespace) -> Result:
    disable_progress_bar()
    step = our_step(options) if side == OURS else masked_step(options, side == MASKS_ON_OUR_KERNEL)
    seconds, values = [], []
    for _ in range(1 + options.steps):
        started = time.perf_counter()
        values.append(step())
        seconds.append(time.perf_counter() - started)
    return Result(median(seconds[1:]), CPU.peak_gb(), values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    for name, default in {"prefix": 500, "batch": 16, "heads": 32, "mlps": 2, "steps": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    print(f"SSFT step: {vars(options)}, {QUESTION + SCORED} own tokens, {torch.get_num_threads()} threads")
    results = {}
    for side in (OURS, MASKS, MASKS_ON_OUR_KERNEL):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            result = results[side] = process.submit(measure, side, options).result()
        ours = results[OURS]
        np.testing.assert_allclose(
            result.values, ours.values, rtol=1e-3, err_msg="losses or gradients differ"
        )
        speed, memory = result.seconds / ours.seconds, ours.peak_gb / result.peak_gb
        ratios = f"ours is {speed:.1f}× as fast in {memory:.0%} of the memory"
        print(f"  {side:38}{result.seconds:7.2f} s{result.peak_gb:7.2f} GB  {'' if side == OURS else ratios}")
    print("  Losses and gradient norms agree to 0.1% at every step. The goal is 4× in 50%.")


if __name__ == "__main__":
    main()
