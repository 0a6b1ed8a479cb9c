"""Optimising one TopK autoencoder (Gao et al. 2024), built on sparsify's `SparseCoder`.

The latents are divided among the processes, and all see the same batch. They exchange only each token's best
activations and partial reconstructions, never a weight's gradient, and each holds only its part of the
weights and of Adam's state. The result is that of one process, up to rounding.

sparsify's `Trainer` is not used: it runs every layer of the model for each batch, keeps a whole autoencoder
on each GPU, and overwrites its checkpoint in place.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from sparsify import SparseCoder, SparseCoderConfig
from torch import Tensor
from torch.nn import functional

from recallscope.commonsense.features import team
from recallscope.commonsense.features.tensor_files import open_tensors, save_tensors
from recallscope.config.features import Training
from recallscope.errors import RecallscopeError
from recallscope.keys import random_stream

AUXILIARY_WEIGHT = 1 / 32
_NUMBERS_AT_ONCE = 2**28
_BLOCK = 1024
_NOISE = 0.2  # tells apart the latents that start at the same token
_MOMENTS = ("exp_avg", "exp_avg_sq")


class Learner:
    """This process's part of an autoencoder. It works on inputs scaled to a total variance of 1."""

    def __init__(self, width: int, settings: Training, device: torch.device) -> None:
        self.settings = settings
        self.own = team.share(settings.latents, team.rank(), team.size())
        config = SparseCoderConfig(num_latents=len(self.own), k=min(settings.k, len(self.own)))
        self.coder = SparseCoder(width, config, device, torch.float32)
        self.optimizer = torch.optim.Adam(self.coder.parameters(), eps=1e-10, fused=True)
        self.silent = torch.zeros(len(self.own), dtype=torch.long, device=device)
        self.scale, self.steps = 1.0, 0

    @torch.no_grad()
    def start(self, sample: Tensor, seed: int) -> None:
        """Points each latent near one of the sample's tokens, so that few start dead."""
        centre = sample.mean(0)
        self.scale = float((sample - centre).square().sum(1).mean().sqrt())
        if not 0 < self.scale < float("inf"):
            raise RecallscopeError("The corpus's activations are constant or not finite: nothing to learn.")
        order = random_stream(seed, "first latents").permutation(len(sample))
        near = functional.normalize(sample[order[np.array(self.own) % len(sample)]] - centre)
        directions = functional.normalize(near + _NOISE * functional.normalize(self._noise(seed).to(near)))
        self.coder.W_dec.copy_(directions)
        self.coder.encoder.weight.copy_(directions)
        self.coder.b_dec.copy_(centre / self.scale)
        # Overlapping directions overshoot: shrink the encoder by the least-squares factor.
        inputs = sample[order[:_BLOCK]] / self.scale
        wanted, made = inputs - self.coder.b_dec, self._reconstruct(inputs)[0] - self.coder.b_dec
        self.coder.encoder.weight.mul_((wanted * made).sum() / made.square().sum())

    def step(self, batch: Tensor, rate: float) -> float:
        """One step of Adam. Returns the squared error, as a share of the first buffer's variance."""
        dead = (self.silent >= self.settings.dead_tokens).nonzero()[:, 0]
        all_dead = int(team.total(torch.tensor(len(dead), device=dead.device)))
        self.silent += len(batch)
        error = 0.0
        for inputs in (batch / self.scale).split(self._rows_at_once()):
            made, fired = self._reconstruct(inputs)
            loss = (inputs - made).square().sum() / len(batch)
            error += float(loss.detach())
            if all_dead:
                loss = loss + self._auxiliary(inputs, (inputs - made).detach(), dead, all_dead) / len(batch)
            loss.backward()
            self.silent[fired] = 0
        if not np.isfinite(error):
            raise RecallscopeError(
                f"The autoencoder's loss is not finite at step {self.steps + 1}. "
                "Lower features.training.learning_rate."
            )
        self.coder.b_dec.grad = team.total(self.coder.b_dec.grad)
        self.coder.remove_gradient_parallel_to_decoder_directions()
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.coder.set_decoder_norm_to_unit_norm()
        self.steps += 1
        return error

    def save(self, path: Path) -> None:
        state = {"silent": self.silent, "steps": torch.tensor(self.steps)}
        state["scale"] = torch.tensor(self.scale, dtype=torch.float64)
        for name, weight in self.coder.named_parameters():
            state |= {name: weight} | {f"{name}.{key}": self.optimizer.state[weight][key] for key in _MOMENTS}
        save_tensors(path, state)

    @torch.no_grad()
    def load(self, parts: Sequence[Path]) -> None:
        """Takes up a checkpoint, however many processes wrote it."""
        self.scale, self.steps = (_read(parts, name, self.own).item() for name in ("scale", "steps"))  # type: ignore[assignment]
        self.silent.copy_(_read(parts, "silent", self.own))
        for name, weight in self.coder.named_parameters():
            weight.copy_(_read(parts, name, self.own))
            state = {key: _read(parts, f"{name}.{key}", self.own).to(weight.device) for key in _MOMENTS}
            self.optimizer.state[weight] = state | {"step": weight.new_tensor(self.steps)}

    def _reconstruct(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The whole autoencoder's output, and this process's latents that fired."""
        with torch.autocast(inputs.device.type, torch.bfloat16, enabled=inputs.is_cuda):
            values, latents, _ = self.coder.encode(inputs)
        values = values.float() * _among_best(values.detach().float(), self.settings.k)
        own = functional.embedding_bag(latents, self.coder.W_dec, per_sample_weights=values, mode="sum")
        return team.total(own + self.coder.b_dec / team.size()), latents[values > 0]

    def _auxiliary(self, inputs: Tensor, residual: Tensor, dead: Tensor, all_dead: int) -> Tensor:
        """The AuxK loss: the best dead latents model the residual."""
        encoder, count = self.coder.encoder, inputs.shape[1] // 2
        values = functional.linear(inputs - self.coder.b_dec, encoder.weight[dead], encoder.bias[dead]).relu()
        best = values.detach().topk(min(count, len(dead)))
        kept = torch.zeros_like(values).scatter(1, best.indices, _among_best(best.values, count))
        made = team.total((values * kept) @ self.coder.W_dec[dead])
        return AUXILIARY_WEIGHT * min(all_dead / count, 1) * (residual - made).square().sum()

    def _rows_at_once(self) -> int:
        widest = max(self.settings.latents // team.size(), self.settings.k * self.coder.d_in)
        return int(max(1, _NUMBERS_AT_ONCE // widest))

    def _noise(self, seed: int) -> Tensor:
        """Drawn block by block, so that a latent's noise does not depend on the process that holds it."""
        blocks = [
            random_stream(seed, "noise", block).standard_normal((_BLOCK, self.coder.d_in), np.float32)
            for block in range(self.own.start // _BLOCK, (self.own.stop - 1) // _BLOCK + 1)
        ]
        return torch.from_numpy(np.concatenate(blocks)[self.own.start % _BLOCK :][: len(self.own)])


def export(parts: Sequence[Path], settings: Training, folder: Path) -> None:
    """Joins a checkpoint into a plain sparsify folder that reads unscaled activations."""
    everything = range(settings.latents)
    names = ("encoder.weight", "encoder.bias", "W_dec", "b_dec")
    state = {name: _read(parts, name, everything) for name in names}
    for bias in ("encoder.bias", "b_dec"):
        state[bias] = state[bias] * _read(parts, "scale", everything).item()
    config = SparseCoderConfig(num_latents=settings.latents, k=settings.k)
    coder = SparseCoder(len(state["b_dec"]), config, "meta")
    coder.load_state_dict(state, assign=True)
    coder.save_to_disk(folder)


def _among_best(values: Tensor, k: int) -> Tensor:
    """1 where one of this process's at most k values is among a token's k best over all processes, else 0."""
    if team.size() == 1:
        return torch.ones_like(values)
    everyone = torch.cat(team.gathered(functional.pad(values, (0, k - values.shape[1]))), dim=1)
    best = torch.zeros_like(everyone).scatter(1, everyone.topk(k).indices, 1.0)
    return best[:, team.rank() * k :][:, : values.shape[1]]


def _read(parts: Sequence[Path], name: str, latents: range) -> Tensor:
    """A checkpoint's tensor: those latents' rows, or all of one that the processes share."""
    pieces, offset = [], 0
    for path in parts:
        with open_tensors(path) as file:
            if name in ("scale", "steps") or name.startswith("b_dec"):
                shared: Tensor = file.get_tensor(name)
                return shared.clone()
            rows = file.get_slice(name)
            count = rows.get_shape()[0]
            if (start := max(latents.start - offset, 0)) < (stop := min(latents.stop - offset, count)):
                pieces.append(rows[start:stop])
            offset += count
    return torch.cat(pieces)
