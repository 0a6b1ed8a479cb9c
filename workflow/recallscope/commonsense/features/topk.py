"""Optimising one TopK autoencoder (Gao et al. 2024), built on sparsify's `SparseCoder`.

The latents are divided among the processes, and all see the same batch. They exchange only each token's best
activations and partial reconstructions, never a weight's gradient, and each holds only its part of the
weights and of Adam's state. The result is that of one process, up to rounding.

sparsify's `Trainer` is not used: it runs every layer of the model for each batch, keeps a whole autoencoder
on each GPU, and overwrites its checkpoint in place.
"""

from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from recallscope.config.features import AutoencoderTraining
from recallscope.distributed.checkpoints import read_checkpoint, set_step, training_state, write_checkpoint
from recallscope.distributed.team import ALONE, Team
from recallscope.errors import RecallscopeError
from recallscope.keys import random_stream

with redirect_stdout(StringIO()):  # it says that Triton is missing, which our decoding never calls
    from sparsify import SparseCoder, SparseCoderConfig

AUXILIARY_WEIGHT = 1 / 32
_NUMBERS_AT_ONCE = 2**28
_BLOCK = 1024
_NOISE = 0.2  # tells apart the latents that start at the same token


class Learner:
    """This process's part of an autoencoder. It works on inputs scaled to a total variance of 1."""

    def __init__(self, width: int, settings: AutoencoderTraining, device: torch.device) -> None:
        self.settings, self.team = settings, Team.on(device)
        self.own = self.team.share(settings.latents)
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
        all_dead = int(self.team.total(torch.tensor(len(dead), device=dead.device)))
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
        self.coder.b_dec.grad = self.team.total(self.coder.b_dec.grad)
        self.coder.remove_gradient_parallel_to_decoder_directions()
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.coder.set_decoder_norm_to_unit_norm()
        self.steps += 1
        return error

    def save(self, folder: Path) -> None:
        record = {"steps": self.steps, "scale": self.scale}
        write_checkpoint(folder, self.steps, self._state(), record, self.team)

    def load(self, folder: Path) -> None:
        """Takes up the folder's checkpoint, if it has one, however many processes wrote it."""
        if record := read_checkpoint(folder, self._state(), self.team):
            self.steps, self.scale = record["steps"], record["scale"]
            set_step(self.optimizer, self.steps)

    def _state(self) -> dict[str, Tensor]:
        state = training_state(dict(self.coder.named_parameters()), self.optimizer)
        return {
            name: own if name.startswith("b_dec") else self.team.sharded(own, self.settings.latents)
            for name, own in (state | {"silent/value": self.silent}).items()
        }

    def _reconstruct(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The whole autoencoder's output, and this process's latents that fired."""
        with torch.autocast(inputs.device.type, torch.bfloat16, enabled=inputs.is_cuda):
            values, latents, _ = self.coder.encode(inputs)
        values = values.float() * self._among_best(values.detach().float(), self.settings.k)
        own = functional.embedding_bag(latents, self.coder.W_dec, per_sample_weights=values, mode="sum")
        return self.team.total(own + self.coder.b_dec / self.team.size), latents[values > 0]

    def _auxiliary(self, inputs: Tensor, residual: Tensor, dead: Tensor, all_dead: int) -> Tensor:
        """The AuxK loss: the best dead latents model the residual."""
        encoder, count = self.coder.encoder, inputs.shape[1] // 2
        values = functional.linear(inputs - self.coder.b_dec, encoder.weight[dead], encoder.bias[dead]).relu()
        best = values.detach().topk(min(count, len(dead)))
        kept = torch.zeros_like(values).scatter(1, best.indices, self._among_best(best.values, count))
        made = self.team.total((values * kept) @ self.coder.W_dec[dead])
        return AUXILIARY_WEIGHT * min(all_dead / count, 1) * (residual - made).square().sum()

    def _among_best(self, values: Tensor, k: int) -> Tensor:
        """1 where one of this process's at most k values is among a token's k best over all processes."""
        if self.team.size == 1:
            return torch.ones_like(values)
        everyone = torch.cat(self.team.gathered(functional.pad(values, (0, k - values.shape[1]))), dim=1)
        best = torch.zeros_like(everyone).scatter(1, everyone.topk(k).indices, 1.0)
        return best[:, self.team.rank * k :][:, : values.shape[1]]

    def _rows_at_once(self) -> int:
        widest = max(self.settings.latents // self.team.size, self.settings.k * self.coder.d_in)
        return int(max(1, _NUMBERS_AT_ONCE // widest))

    def _noise(self, seed: int) -> Tensor:
        """Drawn block by block, so that a latent's noise does not depend on the process that holds it."""
        blocks = [
            random_stream(seed, "noise", block).standard_normal((_BLOCK, self.coder.d_in), np.float32)
            for block in range(self.own.start // _BLOCK, (self.own.stop - 1) // _BLOCK + 1)
        ]
        return torch.from_numpy(np.concatenate(blocks)[self.own.start % _BLOCK :][: len(self.own)])


@torch.no_grad()
def export(checkpoints: Path, width: int, settings: AutoencoderTraining, folder: Path) -> None:
    """Joins a checkpoint into a plain sparsify folder that reads unscaled activations."""
    config = SparseCoderConfig(num_latents=settings.latents, k=settings.k)
    coder = SparseCoder(width, config, "meta", torch.float32).to_empty(device="cpu")
    weights = {f"{name}/value": weight for name, weight in coder.state_dict().items()}
    scale = read_checkpoint(checkpoints, weights, ALONE)["scale"]
    for bias in (coder.encoder.bias, coder.b_dec):
        bias.mul_(scale)
    coder.save_to_disk(folder)
