"""Running each comparison on small random models, in both types.

Ours runs on the GPU, and on two if there are two. The reference is transformers with torch's hooks, in
float32 on the CPU, and is the one that the tests use.
"""

import traceback
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils.logging import disable_progress_bar

from benchmarks.gpu import methods, training
from benchmarks.gpu.methods import Compared
from recallscope.loading import load_model
from recallscope.model.model import Model
from recallscope.model.wrapping import wrap
from tests.tiny import plain_model, save_tiny_model

TOLERANCES = {"float32": 2e-3, "bfloat16": 0.25}
"""Of the difference's norm, as a share of the reference's. Small random models magnify rounding."""
_HEAD_SIZE = 64  # fused attention takes only some sizes


def run_checks(families: Sequence[str], devices: Sequence[str]) -> list[str]:
    """Prints each one's error, and returns the names of those that failed. A failure stops no other."""
    disable_progress_bar()
    failures = []
    with TemporaryDirectory() as scratch:
        for name, tolerance, compare in _checks(families, devices, Path(scratch)):
            try:
                ours, plain = (torch.as_tensor(each).detach().cpu().double() for each in compare())
                error = (
                    float((ours - plain).norm() / plain.norm()) if ours.shape == plain.shape else torch.inf
                )
            except Exception:
                traceback.print_exc()
                error = torch.nan
            print(f"{'ok' if error <= tolerance else 'FAILED':7}{name}: {error:.1e}", flush=True)
            failures += [] if error <= tolerance else [name]
    return failures


def _checks(
    families: Sequence[str], devices: Sequence[str], scratch: Path
) -> Iterator[tuple[str, float, Callable[[], Compared]]]:
    for family in families:
        folder = _saved(family, scratch / family)
        plain = plain_model(folder)
        for dtype, tolerance in TOLERANCES.items():
            model = _loaded(folder, dtype, devices)
            used = sorted({str(weight.device) for weight in model.hf.parameters()})
            print(f"\n{family} in {dtype} on {' and '.join(used)}; errors may reach {tolerance:g}")
            for name, compare in methods.COMPARISONS.items():
                yield f"{name} ({family}, {dtype})", tolerance, partial(compare, model, plain)
    folder = scratch / families[0]
    print(f"\nTraining {families[0]} in {len(devices)} process(es)")
    for method, dtype in training.RUNS:
        compare = partial(training.tuning, folder, method, dtype, devices)
        yield f"{method} ({dtype})", training.TOLERANCES[dtype], compare
    yield "autoencoder training", training.TOLERANCES["bfloat16"], partial(training.autoencoder, devices[0])


def _saved(family: str, folder: Path) -> Path:
    """With weights that bfloat16 holds exactly, so that one reference serves both types."""
    save_tiny_model(family, folder, head_dim=_HEAD_SIZE)
    plain_model(folder).bfloat16().save_pretrained(folder)
    return folder


def _loaded(folder: Path, dtype: str, devices: Sequence[str]) -> Model:
    if len(devices) == 1:
        return load_model(folder, dtype, devices[0])
    # `device="auto"` may leave so small a model on one GPU.
    first, second = devices
    places = dict.fromkeys(["model.embed_tokens", "model.layers.0", "lm_head"], first)
    places |= dict.fromkeys(["model.layers.1", "model.layers.2", "model.norm", "model.rotary_emb"], second)
    if not AutoConfig.from_pretrained(folder).tie_word_embeddings:
        places["lm_head"] = second
    hf = AutoModelForCausalLM.from_pretrained(
        folder, dtype=dtype, device_map=places, attn_implementation="eager", use_kernels=False
    )
    return wrap(hf, AutoTokenizer.from_pretrained(folder), folder.name, {})
