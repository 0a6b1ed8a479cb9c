"""Training autoencoders on MLP outputs. A killed run resumes, with any number of processes.

The corpus is taken a buffer at a time: the processes share out its sequences, exchange the activations, and
train on them in a seeded order. All layers learn from one pass through the model.
"""

import shutil
from collections.abc import Sequence
from datetime import timedelta
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel
from torch import Tensor

from recallscope.commonsense.features.corpus import Sequences
from recallscope.commonsense.features.documents import Documents
from recallscope.commonsense.features.first_checkpoints import convert_first_checkpoint
from recallscope.commonsense.features.topk import Learner, export
from recallscope.config.features import AutoencoderTraining, Corpus
from recallscope.config.models import Runtime
from recallscope.distributed.checkpoints import Interval
from recallscope.distributed.launch import run_team
from recallscope.distributed.team import Team
from recallscope.errors import RecallscopeError
from recallscope.keys import digest, random_stream
from recallscope.loading import load_pinned
from recallscope.model.hook_points import mlp_site, module_name
from recallscope.model.model import Model
from recallscope.progress import Progress
from recallscope.tables.files import atomic_folder

_WARM_UP, _COOL_DOWN = 0.05, 0.2


class AutoencoderPlan(BaseModel):
    """All that a training process needs to know."""

    version: int = 1
    """The rule's. Another one trains anew."""
    pin: dict[str, Any] = {}
    runtime: Runtime = Runtime()
    documents: Documents
    corpus: Corpus
    training: AutoencoderTraining
    layers: list[int]
    seed: int
    cache: Path
    folder: Path
    checkpoint_seconds: float = 600


def launch(plan: AutoencoderPlan, processes: int, threads: int) -> dict[int, Path]:
    """`train`, with the plan's model, in so many processes."""
    return run_team(
        partial(_load_and_train, plan),
        plan.runtime.device if processes == 1 else plan.runtime.device.partition(":")[0],
        processes,
        threads,
        section="features",
        if_out_of_memory="raise features.processes or lower training.buffer_tokens",
        patience=timedelta(hours=12),  # the others wait while rank 0 tokenizes the corpus
        folder=plan.cache,
    )


def _load_and_train(plan: AutoencoderPlan, team: Team) -> dict[int, Path]:
    own = {"device": str(team.device)} if team.size > 1 else {}  # alone, it may spread over several GPUs
    return train(load_pinned(plan.pin, plan.runtime.model_copy(update=own)), plan)


def train(model: Model, plan: AutoencoderPlan) -> dict[int, Path]:
    """Each layer's autoencoder, as a sparsify folder. Those that exist already are not trained again."""
    team = Team.on(model.device)
    if not team.share(plan.training.latents):
        raise RecallscopeError("features.processes is too many for features.training.latents.")
    if team.rank == 0:  # it tokenizes the corpus, and the others then find the file
        text = Sequences(model, plan.documents, "training", plan.corpus, plan.seed, plan.cache)
    team.wait()
    if team.rank != 0:
        text = Sequences(model, plan.documents, "training", plan.corpus, plan.seed, plan.cache)
    run = plan.folder / digest(plan.version, model.identity, text.identity, plan.training)
    folders = {layer: run / module_name(model, (layer, mlp_site(model))) for layer in plan.layers}
    saved = {layer: run / f"checkpoints-{layer}" for layer in plan.layers if not folders[layer].exists()}
    if saved:
        _optimise(text, plan, saved, team)
    if team.rank == 0:
        for layer, checkpoints in saved.items():
            with atomic_folder(folders[layer]) as scratch:
                export(checkpoints, model.width, plan.training, scratch)
            shutil.rmtree(checkpoints)
    return folders


def _optimise(text: Sequences, plan: AutoencoderPlan, saved: dict[int, Path], team: Team) -> None:
    model, settings = text.model, plan.training
    learners = {layer: Learner(model.width, settings, model.device) for layer in saved}
    for layer, learner in learners.items():
        if team.rank == 0:
            convert_first_checkpoint(saved[layer])
        team.wait()
        learner.load(saved[layer])
    team.wait()
    size = max(1, settings.buffer_tokens // text.length)
    buffers = [range(start, min(start + size, len(text))) for start in range(0, len(text), size)]
    batches = [ceil(len(buffer) * (text.length - 1) / settings.batch_tokens) for buffer in buffers]
    steps, done = sum(batches) * settings.passes, min(learner.steps for learner in learners.values())
    progress, step = Progress("Autoencoder steps", steps, done), 0
    interval = Interval(plan.checkpoint_seconds, team)
    for buffer, count in zip(buffers, batches, strict=True):
        if step + count * settings.passes <= done:
            step += count * settings.passes
            continue
        inputs = dict(zip(learners, _activations(text, buffer, list(learners), step == 0), strict=True))
        for layer, learner in learners.items():
            if learner.steps == 0:
                learner.start(inputs[layer].float(), plan.seed)
        for rows in _batches(buffer, text.length - 1, count, plan):
            rate = settings.learning_rate * min(
                1, (step + 1) / (_WARM_UP * steps), (steps - step) / (_COOL_DOWN * steps)
            )
            for layer, learner in learners.items():
                if learner.steps == step:
                    learner.step(inputs[layer][rows].float(), rate)
            step += 1
            if step > done:
                progress.advance()
                if interval.is_over() or step == steps:
                    for layer, learner in learners.items():
                        learner.save(saved[layer])
                    interval.restart()


def _batches(buffer: range, tokens: int, count: int, plan: AutoencoderPlan) -> list[Tensor]:
    stream = random_stream(plan.seed, "batches", buffer.start)
    orders = (torch.from_numpy(stream.permutation(len(buffer) * tokens)) for _ in range(plan.training.passes))
    return [rows for order in orders for rows in order.tensor_split(count)]


def _activations(text: Sequences, buffer: range, layers: Sequence[int], report: bool) -> list[Tensor]:
    """For each layer, [tokens, width], the same in every process."""
    model, chunks = text.model, text.chunks(buffer)
    team = Team.on(model.device)
    shape = (len(layers), len(buffer), text.length - 1, model.width)
    values = torch.empty(shape, dtype=model.dtype, device=model.device)
    parts = values.split([len(chunk) for chunk in chunks], dim=1)
    own = range(team.rank, len(chunks), team.size)
    progress = Progress("Chunks of the first buffer's activations", len(own))
    for index in own:
        parts[index].copy_(
            torch.stack(text.activations(chunks[index], [(layer, mlp_site(model)) for layer in layers]))
        )
        if report:
            progress.advance()
    for index, part in enumerate(parts):
        for of_layer in part:
            team.broadcast(of_layer, index % team.size)
    return list(values.flatten(1, 2))
