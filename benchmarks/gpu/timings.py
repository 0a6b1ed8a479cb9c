"""The costly methods on random weights in bfloat16, on one device, in batches of the studies' sizes."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import torch
from accelerate import init_empty_weights
from tokenizers import pre_tokenizers
from transformers import AutoModelForCausalLM, LlamaConfig

from benchmarks.common import exact_flop, gap, matmul_rate, timed
from recallscope.config.tuning import Hardware, OptimizerSettings
from recallscope.config.twohop import AttributionMethod, Locate
from recallscope.distributed.team import Team
from recallscope.methods.attribution import attribute_tokens
from recallscope.methods.bridge import usual_layers
from recallscope.methods.localizers import localize
from recallscope.methods.mediation import DonorPair, NameCodes, path_directions
from recallscope.methods.patching import path_patch
from recallscope.methods.probes import Probe
from recallscope.methods.transfers import PairEdits, Transfer, transfer_effects
from recallscope.model.activation_patching import patch_activations
from recallscope.model.generation import Request, Stage, generate
from recallscope.model.likelihood import Likelihood, Sample
from recallscope.model.model import Model
from recallscope.model.neurons import Edit
from recallscope.model.traces import compute_prefix
from recallscope.tuning.components import Components
from recallscope.tuning.parameters import make_trainable
from recallscope.tuning.training import Trainer
from recallscope.twohop.bridge.shares import SITES
from recallscope.twohop.calibration.testbed import END, UNKNOWN, as_model, word_tokenizer

PARAPHRASES, ANSWER, QUESTION, STEPS = 6, 3, 25, 20
_SUBJECT_ON, _EDITED, _SAMPLE, _SCORED = 12, 20, 95, 50
# paper.yaml has eight edits for each chain, 32 more for half of the chains, and a map for a tenth.
_SCANS, _MAPPED = 8, 0.1


class Size(NamedTuple):
    shape: dict[str, int]
    examples: int
    """Tokens that all prompts start with."""
    facts: int
    chains: int
    rows: int
    reply: int
    samples: int
    repeats: int
    square: int


FULL = Size({}, examples=250, facts=4, chains=32, rows=256, reply=128, samples=32, repeats=3, square=8192)
"""An empty shape is Llama-2-7B's."""
_TINY_SHAPE = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2, "num_attention_heads": 4}
TINY = Size(
    _TINY_SHAPE | {"vocab_size": 200}, 8, facts=1, chains=2, rows=4, reply=3, samples=2, repeats=1, square=32
)


class Rates(NamedTuple):
    """Seconds for each."""

    billions: float
    exact_token: float
    adaptive_token: float
    path_patching: float
    bridge_chain: float
    generated_token: float
    """A token of a question or of its reply."""
    trained_token: float


def measure_rates(size: Size, device: torch.device) -> Rates:
    bench = _Bench(_random_model(size, device), size)
    billions = bench.model.hf.num_parameters() / 1e9
    peak = matmul_rate(bench.model, size.square)
    print(
        f"\n{billions:.2g}B random weights in bfloat16. Large matrices multiply at {peak / 1e12:.3g} TFLOP/s."
    )
    exact, adaptive = bench.attribution("exact"), bench.attribution("adaptive")
    share = exact_flop(bench.model, STEPS, QUESTION // ANSWER) / exact / peak
    print(f"exact attribution reaches {share:.0%} of that rate")
    bench.against_the_plain_loop_and_float32(exact)
    inference = exact, adaptive, bench.path_patching(), bench.bridge(), bench.generation()
    rates = Rates(billions, *inference, bench.ssft_step())  # last, since it changes the model
    if device.type == "cuda":
        print(f"peak memory: {torch.cuda.max_memory_allocated(device) / 1e9:.1f} GB")
    return rates


def _random_model(size: Size, device: torch.device) -> Model:
    """Made on the device, which takes a second where the CPU would take minutes."""
    config = LlamaConfig(**size.shape, eos_token_id=1)
    with init_empty_weights(include_buffers=False):
        hf = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    weights = {
        name: torch.empty(empty.shape, dtype=empty.dtype, device=device)
        for name, empty in hf.named_parameters()
    }
    for weight in weights.values():
        weight.normal_(float(weight.ndim == 1), config.initializer_range)  # a norm's lie around 1
    weights["lm_head.weight"][config.eos_token_id] = 0  # so that every reply has its full length
    hf.load_state_dict(weights, assign=True)
    tokenizer = word_tokenizer([UNKNOWN, END, *(f"w{number}" for number in range(2, config.vocab_size))])
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return as_model(hf.to(device), tokenizer, "random")


class _Bench:
    def __init__(self, model: Model, size: Size) -> None:
        self.model, self._size = model, size
        self._examples = self._tokens(size.examples)
        with torch.no_grad():
            self._prefix = compute_prefix(model, self._examples)

    def attribution(self, method: AttributionMethod) -> float:
        facts = [
            [Probe(self._prompt(), self._tokens(ANSWER)) for _ in range(PARAPHRASES)]
            for _ in range(self._size.facts)
        ]
        settings = Locate(method=method, steps=STEPS, answer_prefix="greedy")
        work = partial(localize, self.model, "integrated_gradients", facts, settings, self._prefix)
        return self._time(f"{method} attribution", work, len(facts) * PARAPHRASES * ANSWER, "an answer token")

    def against_the_plain_loop_and_float32(self, exact: float) -> None:
        one = partial(attribute_tokens, self.model, [(self._tokens(QUESTION), self._tokens(1))], STEPS)
        _, loop = timed(partial(one, "reference"))
        print(f"the plain loop, without examples: {loop:.3g} s an answer token, {loop / exact:.0f}× as long")
        (rounded,) = one("exact")
        self._set_type(torch.float32)
        (wide,) = one("exact")
        self._set_type(torch.bfloat16)
        first, second = (found.scores > 0.2 * found.scores.max() for found in (rounded, wide))
        overlap = (first & second).sum() / (first | second).sum()
        print(
            f"against float32: {gap(rounded.scores, wide.scores):.1%} of the top score, Jaccard {overlap:.2f}"
        )

    def path_patching(self) -> float:
        clean, other = (self.model.decode(self._prompt(_SAMPLE)) for _ in range(2))
        return self._time("path patching", partial(path_patch, self.model, clean, other), 1, "an item")

    def bridge(self) -> float:
        """Without the three short replies of each chain, which are generation."""
        model, pairs = self.model, [self._pair() for _ in range(self._size.chains)]
        paths = ["bridge", "answer", "bridge_alone", "placebo", *["bridge_alone"] * _SCANS]
        transfers = [Transfer(path, site, usual_layers(model.layers)) for path, site in product(paths, SITES)]

        def measure() -> None:
            names = [[model.decode(self._tokens(ANSWER)) for _ in range(6)] for _ in pairs]
            sentences = [model.decode(self._tokens(4)) for _ in range(4)]
            codes, cases = NameCodes(model, sentences).of(name for own in names for name in own), []
            for pair, own in zip(pairs, names, strict=True):
                differences = (codes[a] - codes[b] for a, b in zip(own[:3], own[3:], strict=True))
                cases.append(PairEdits(pair, path_directions(model, pair, *differences), transfers))
            transfer_effects(model, cases, self._prefix)

        own, donor = pairs[0].own, pairs[0].donor
        mapping = partial(patch_activations, model, own, donor, *pairs[0].answers, prefix=self._prefix)
        mapped = self._time("activation patching", mapping, 1, "a map")
        return self._time("the bridge study", measure, len(pairs), "a chain") + _MAPPED * mapped

    def generation(self) -> float:
        """Each row has a question and an edit of its own, so none shares work with another."""
        model, size = self.model, self._size

        def edit() -> Edit:
            places = torch.randperm(model.layers * model.neurons)[:_EDITED].tolist()
            return Edit(tuple(divmod(place, model.neurons) for place in places), 2, size.examples)

        requests = [Request(tuple(self._prompt()), edit()) for _ in range(size.rows)]
        work = partial(generate, model, requests, [Stage(size.reply)], self._prefix)
        return self._time(
            "edited generation", work, size.rows * (QUESTION + size.reply), "a token", repeats=1
        )

    def ssft_step(self) -> float:
        """32 heads and two MLP layers, from the upper half, where the paper finds them."""
        model, upper = self.model, range(self.model.layers // 2, self.model.layers)
        heads = tuple(product(upper, range(2)))
        make_trainable(model, "ssft", Components(heads, tuple(upper[:2])), shared_keys=False, seed=0)
        network, team, hardware = Likelihood(model), Team(model.device), Hardware()
        team.place(network, [], model.dtype)
        trainer = Trainer(network, OptimizerSettings(), 1e-4, hardware, team)
        batch = [Sample(tuple(self._prompt(_SAMPLE)), _SCORED) for _ in range(self._size.samples)]
        step = self._time("SSFT", partial(trainer.step, batch, 1e-4), 1, f"a step of {len(batch)} samples")
        return step / (len(batch) * (_SAMPLE + self._size.examples / hardware.micro_batch))

    def _time(
        self, name: str, work: Callable[[], Any], count: int, unit: str, repeats: int | None = None
    ) -> float:
        """The median leaves out the first run, which loads the kernels."""
        seconds = timed(work, repeats or self._size.repeats)[1] / count
        print(f"{name}: {1e3 * seconds:,.4g} ms {unit}", flush=True)
        return seconds

    def _set_type(self, dtype: torch.dtype) -> None:
        """Of the weights alone: the rotary frequencies must stay in float32."""
        for weight in self.model.hf.parameters():
            weight.data = weight.data.to(dtype)
        torch.cuda.empty_cache()

    def _pair(self) -> DonorPair:
        before, after = self._prompt(QUESTION - _SUBJECT_ON), self._tokens(_SUBJECT_ON - 1)
        return DonorPair((*before, 2, *after), (*before, 3, *after), _SUBJECT_ON, 1, (4, 5))

    def _prompt(self, own: int = QUESTION) -> list[int]:
        return self._examples + self._tokens(own)

    def _tokens(self, count: int) -> list[int]:
        return torch.randint(2, self.model.vocabulary, (count,)).tolist()
