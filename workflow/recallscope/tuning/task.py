"""One tuning run, from the base model to its delta. Every process of a team performs the same task."""

import logging
import shutil
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel, Field

from recallscope.commonsense.items import Item
from recallscope.commonsense.prompts import FewShot
from recallscope.config.models import Runtime
from recallscope.config.tuning import Hardware, OptimizerSettings, TuningMethod
from recallscope.distributed.launch import run_team
from recallscope.distributed.team import Team
from recallscope.keys import digest
from recallscope.loading import load_pinned
from recallscope.model.delta import save_delta
from recallscope.model.likelihood import Likelihood
from recallscope.tuning.components import Components
from recallscope.tuning.parameters import changes, make_trainable
from recallscope.tuning.samples import encode_samples
from recallscope.tuning.training import Trainer

log = logging.getLogger(__name__)


class TuningTask(BaseModel):
    version: int
    pin: dict[str, Any]
    """The base model's row of `MODEL_PIN`."""
    method: TuningMethod
    components: Components
    shared_keys: bool
    training: OptimizerSettings
    seed: int
    items: list[Item]
    """Each holds the rationale to learn."""
    demonstrations: list[Item]
    wording: dict[str, Any] | None = Field(None, exclude_if=lambda wording: wording is None)
    # The rest does not affect the weights, so a job may resume with other values.
    hardware: Hardware
    device: str
    delta: Path
    checkpoints: Path

    @property
    def folder(self) -> Path:
        """Where this task's checkpoints are. No other task can pick them up."""
        own = self.model_dump(mode="json", exclude={"hardware", "device", "delta", "checkpoints"})
        # Release 0.1.0's pins lack these columns, and its checkpoints must still be found.
        unused = [("adapters", "[]"), ("adapters", None), ("family", None)]
        own["pin"] = dict(column for column in own["pin"].items() if column not in unused)
        return self.checkpoints / digest(own)


class TuningOutcome(BaseModel):
    steps: list[dict[str, float]]
    cost: dict[str, int | float | str]
    """The columns of `COST` that are measured."""


def launch(task: TuningTask, threads: int) -> TuningOutcome:
    """Writes the task's delta. Its checkpoints are kept unless that ends well."""
    outcome = run_team(
        partial(perform, task),
        task.device,
        task.hardware.processes,
        threads,
        section="hardware",
        if_out_of_memory="lower hardware.micro_batch or set hardware.recompute",
        patience=timedelta(hours=1),  # the others wait while one loads or writes a large model
        folder=task.folder,
        nodes=task.hardware.nodes,
    )
    shutil.rmtree(task.folder, ignore_errors=True)
    return outcome


def perform(task: TuningTask, team: Team) -> TuningOutcome:
    # Each process keeps only its shard before the next one loads, so a node holds the whole model once.
    with team.in_turn(task.hardware.nodes):
        model = load_pinned(task.pin, Runtime(device="cpu"))  # the team moves it
        dtype, size = model.dtype, model.hf.num_parameters()
        make_trainable(model, task.method, task.components, task.shared_keys, task.seed)
        trained = model.hf.num_parameters(only_trainable=True)
        network = Likelihood(model, task.hardware.recompute)
        team.place(network, [layer.block for layer in model.anatomy.layers], dtype)
    samples = encode_samples(FewShot(model, task.demonstrations, task.wording), task.items)
    log.info(f"{task.method}: training {trained:,} of {size:,} parameters on {len(samples)} samples")

    trainer = Trainer(network, task.training, task.training.rate(task.method), task.hardware, team)
    history = trainer.fit(samples, task.seed, task.folder)

    # A whole model is kept in its own type, as float32 would double what may be 100 GB.
    found = changes(model.hf, dtype if task.method == "sft" else torch.float32)
    delta = {name: change for name, change in found if team.rank == 0}
    if team.rank == 0:
        save_delta(task.delta, delta, task.pin["source"], task.pin["revision"])
    cost = {
        "parameters": trained,
        "model_parameters": size,
        "samples": len(samples),
        "steps": len(history.steps),
        "seconds": history.seconds,
        "peak_gb": history.peak_gb,
        "processes": team.size,
        "device": torch.cuda.get_device_name(team.device) if team.device.type == "cuda" else "cpu",
    }
    return TuningOutcome(steps=history.steps, cost=cost)
