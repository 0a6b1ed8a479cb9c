"""Tuning, as a job launches it, and autoencoder training, each against a plain loop."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor

from benchmarks.gpu.methods import Compared
from recallscope.commonsense.features.topk import Learner
from recallscope.commonsense.items import Item
from recallscope.commonsense.prompts import FewShot
from recallscope.config.features import AutoencoderTraining
from recallscope.config.models import Dtype, ModelSettings
from recallscope.config.tuning import Hardware, OptimizerSettings, TuningMethod
from recallscope.loading import load_model
from recallscope.model.delta import apply_delta
from recallscope.model.likelihood import Sample
from recallscope.services.model_sources import pin_model
from recallscope.tuning.samples import encode_samples
from recallscope.tuning.task import TuningTask, launch
from tests.tiny import plain_model
from tests.tuning.test_parameters import CHOSEN, masks_of, plain_loss

RUNS: list[tuple[TuningMethod, Dtype]] = [("ssft", "float32"), ("ssft", "bfloat16"), ("sft", "bfloat16")]
TOLERANCES = {"float32": 2e-3, "bfloat16": 0.05}
_ITEMS = [
    Item(f"i{n}", f"Is {n} odd?", ("yes", "no"), 1 - n % 2, rationale="So. " * (n + 1)) for n in range(4)
]
_TRAINING = OptimizerSettings(batch=3, epochs=2, learning_rate=1e-2, sft_learning_rate=1e-2)


def tuning(folder: Path, method: TuningMethod, dtype: Dtype, devices: Sequence[str]) -> Compared:
    """The loss and the gradient's norm at each step, and the loss with the saved delta."""
    pin = pin_model(folder.name, ModelSettings(source=str(folder), dtype=dtype))
    samples = encode_samples(FewShot(load_model(folder), _ITEMS[:1]), _ITEMS[1:])
    with TemporaryDirectory() as scratch:
        task = TuningTask(
            version=1,
            pin=pin,
            method=method,
            components=CHOSEN,
            shared_keys=False,
            training=_TRAINING,
            seed=0,
            items=_ITEMS[1:],
            demonstrations=_ITEMS[:1],
            hardware=Hardware(processes=len(devices), recompute=method == "sft", checkpoint_steps=2),
            device=devices[0].partition(":")[0],
            delta=Path(scratch, "delta"),
            checkpoints=Path(scratch),
        )
        ours = [step[name] for step in launch(task, threads=2).steps for name in ("loss", "gradient_norm")]
        apply_delta(tuned := plain_model(folder), task.delta, pin["revision"])
    return [*ours, float(_mean_loss(tuned, samples))], _plain_steps(plain_model(folder), method, samples)


def _plain_steps(plain: Any, method: str, samples: Sequence[Sample]) -> list[float]:
    masks, found = masks_of(plain, shared_keys=False), []
    optimiser = torch.optim.AdamW(plain.requires_grad_().parameters(), _TRAINING.rate(method), weight_decay=0)
    for _ in range(_TRAINING.epochs):
        (loss := _mean_loss(plain, samples)).backward()
        for name, weight in plain.named_parameters() if method == "ssft" else ():
            weight.grad *= masks[name]
        found += [loss.item(), torch.nn.utils.clip_grad_norm_(plain.parameters(), _TRAINING.clip).item()]
        optimiser.step()
        optimiser.zero_grad()
    return [*found, _mean_loss(plain, samples).item()]


def _mean_loss(plain: Any, samples: Sequence[Sample]) -> Tensor:
    loss: Tensor = plain_loss(plain, samples) / sum(sample.scored for sample in samples)
    return loss


def autoencoder(device: str) -> Compared:
    """The error at each of three steps, from the same start."""
    settings, rate = AutoencoderTraining(latents=64, k=4), 3e-2
    batch, learner = torch.randn(256, 16) * 7 + 3, Learner(16, settings, torch.device(device))
    learner.start(batch.to(device), seed=0)
    weights = {
        name: each.detach().cpu().clone().requires_grad_() for name, each in learner.coder.named_parameters()
    }
    inputs, decoder, expected = batch / learner.scale, weights["W_dec"], []
    optimiser = torch.optim.Adam(weights.values(), rate, eps=1e-10)
    for _ in range(3):
        active = ((inputs - weights["b_dec"]) @ weights["encoder.weight"].T + weights["encoder.bias"]).relu()
        best = active.topk(settings.k)
        made = (best.values[..., None] * decoder[best.indices]).sum(1) + weights["b_dec"]
        (loss := (inputs - made).square().sum(1).mean()).backward()
        with torch.no_grad():
            assert decoder.grad is not None
            decoder.grad -= (decoder.grad * decoder).sum(1, keepdim=True) * decoder
            optimiser.step()
            decoder /= decoder.norm(dim=1, keepdim=True)
        optimiser.zero_grad()
        expected.append(loss.item())
    return [learner.step(batch.to(device), rate) for _ in expected], expected
