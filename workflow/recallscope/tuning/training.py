"""The training loop.

It is a plain one, not transformers' Trainer. A batch is cut into micro-batches here, each packed behind one
copy of the few-shot prefix, and the loss is the mean over the whole batch's tokens. So neither the number
of processes nor the size of a micro-batch nor a restart changes what is computed.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

import torch

from recallscope.config.tuning import Hardware, OptimizerSettings
from recallscope.distributed.checkpoints import (
    Interval,
    read_checkpoint,
    set_step,
    training_state,
    write_checkpoint,
)
from recallscope.distributed.team import Team, whole
from recallscope.errors import RecallscopeError
from recallscope.keys import random_stream
from recallscope.model.likelihood import Likelihood, Sample
from recallscope.progress import Progress


@dataclass
class History:
    """What training has done so far, over all attempts."""

    steps: list[dict[str, float]] = field(default_factory=list)
    seconds: float = 0
    peak_gb: float = 0


def batches(count: int, training: OptimizerSettings, seed: int) -> list[list[int]]:
    """The samples of every step. All methods get the same for one seed."""
    orders = [
        random_stream(seed, "order", epoch).permutation(count).tolist() for epoch in range(training.epochs)
    ]
    return [order[i : i + training.batch] for order in orders for i in range(0, count, training.batch)]


def rate_factor(step: int, steps: int, training: OptimizerSettings) -> float:
    """The share of the full learning rate at a step, counted from 0."""
    warmup = math.ceil(training.warmup * steps)
    if step < warmup:
        return (step + 1) / warmup
    if training.schedule == "constant":
        return 1.0
    return (1 + math.cos(math.pi * (step - warmup) / (steps - warmup))) / 2


class Trainer:
    """Trains the parameters of `network` that require a gradient. The team must have placed it."""

    def __init__(
        self, network: Likelihood, training: OptimizerSettings, rate: float, hardware: Hardware, team: Team
    ) -> None:
        self._network, self._training, self._rate = network, training, rate
        self._hardware, self._team = hardware, team
        self._parameters = {name: p for name, p in network.named_parameters() if p.requires_grad}
        self.optimiser = torch.optim.AdamW(
            self._parameters.values(), rate, weight_decay=training.weight_decay
        )

    def fit(self, samples: Sequence[Sample], seed: int, folder: Path) -> History:
        """Goes on from the last checkpoint in `folder`, if there is one."""
        state = partial(training_state, self._parameters, self.optimiser)  # FSDP may move the weights
        history = History(**read_checkpoint(folder, state(), self._team))
        set_step(self.optimiser, len(history.steps))
        plan = batches(len(samples), self._training, seed)
        progress = Progress("Training steps", len(plan), len(history.steps))
        interval = Interval(60 * self._hardware.checkpoint_minutes, self._team)
        every = self._hardware.checkpoint_steps
        for step in range(len(history.steps), len(plan)):
            started = time.perf_counter()
            rate = self._rate * rate_factor(step, len(plan), self._training)
            loss, norm = self.step([samples[index] for index in plan[step]], rate)
            if not (math.isfinite(loss) and math.isfinite(norm)):
                raise RecallscopeError(
                    f"Step {step + 1} gave a loss of {loss:.3g} and a gradient of norm {norm:.3g}, so "
                    "training stopped before applying it. Lower the learning rate. "
                    f"Any checkpoint in {folder} is whole."
                )
            history.steps.append(
                {"step": step + 1, "loss": loss, "learning_rate": rate, "gradient_norm": norm}
            )
            history.seconds += time.perf_counter() - started
            history.peak_gb = max(history.peak_gb, self._team.peak_gb())
            if interval.is_over() or (every and (step + 1) % every == 0):
                write_checkpoint(folder, step + 1, state(), asdict(history), self._team)
                interval.restart()
            progress.advance()
        return history

    def step(self, batch: Sequence[Sample], rate: float) -> tuple[float, float]:
        """Returns the loss and the gradient's norm. The weights change only if both are finite."""
        team, size = self._team, self._hardware.micro_batch
        tokens = sum(sample.scored for sample in batch)
        own = batch[team.rank :: team.size]
        total = torch.zeros((), device=team.device)
        # Sharded layers need every process in every pass, so one that has no samples left adds a zero.
        for start in range(0, math.ceil(len(batch) / team.size), size):
            part = own[start : start + size]
            loss = self._network(part or batch[:1]) * (bool(part) / tokens)
            (loss * team.size).backward()  # FSDP averages over the processes
            total += loss.detach()
        norm = float(whole(torch.nn.utils.clip_grad_norm_(self._parameters.values(), self._training.clip)))
        loss = float(team.total(total))
        if math.isfinite(loss) and math.isfinite(norm):
            self.optimiser.param_groups[0]["lr"] = rate
            self.optimiser.step()
        self.optimiser.zero_grad()
        return loss, norm
