"""The processes that train one model together, and how its weights are spread over them."""

import resource
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import DTensor, Shard


@dataclass(frozen=True)
class Team:
    """This process's place among them. Alone, every exchange is the identity."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @classmethod
    def on(cls, device: torch.device) -> "Team":
        return cls(device, dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else cls(device)

    def wait(self) -> None:
        if self.size > 1:
            dist.barrier()

    @contextmanager
    def in_turn(self, nodes: int = 1) -> Iterator[None]:
        """The processes of a node run the body one after the other. It must exchange nothing."""
        if self.size > 1:
            self._mesh  # noqa: B018 (making it may be an exchange)
        turns = self.size // nodes
        own = self.rank % turns
        for _ in range(own):
            self.wait()
        yield
        for _ in range(own, turns):
            self.wait()

    @cached_property
    def _mesh(self) -> DeviceMesh:
        return init_device_mesh(self.device.type, (self.size,))

    def total(self, own: Tensor) -> Tensor:
        """The sum over processes. The gradient flows to this process's term."""
        if self.size == 1:
            return own
        summed = own.detach().clone()
        dist.all_reduce(summed)
        return summed + (own - own.detach())

    def gathered(self, own: Tensor) -> list[Tensor]:
        parts = [torch.empty_like(own) for _ in range(self.size)]
        dist.all_gather(parts, own.contiguous())
        return parts

    def broadcast(self, tensor: Tensor, rank: int) -> None:
        if self.size > 1:
            dist.broadcast(tensor, rank)

    def share(self, count: int) -> range:
        """This process's part of `count` rows, as torch shards them."""
        most = -(-count // self.size)
        return range(count)[self.rank * most :][:most]

    def sharded(self, own: Tensor, count: int) -> Tensor:
        """The tensor of `count` rows of which `own` is this process's share."""
        if self.size == 1:
            return own
        shape = torch.Size([count, *own.shape[1:]])
        return DTensor.from_local(own, self._mesh, [Shard(0)], shape=shape, stride=own.stride())

    def peak_gb(self) -> float:
        """The most memory that any process has held: on its GPU, or else resident."""
        if self.device.type == "cuda":
            own = torch.cuda.max_memory_allocated(self.device)
        else:
            unit = 1 if sys.platform == "darwin" else 1024
            own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
        peak = torch.tensor(own / 1e9, device=self.device)
        if self.size > 1:
            dist.all_reduce(peak, dist.ReduceOp.MAX)
        return float(peak)

    def place(self, network: nn.Module, layers: Iterable[nn.Module], dtype: torch.dtype) -> None:
        """Makes the trained parameters float32 and moves the network to the device, or shards it.

        It goes a layer at a time, so that no process ever holds a float32 copy of a whole large model.
        """
        if self.size == 1:
            _widen(network.to(self.device))
            return
        precision = MixedPrecisionPolicy(dtype, reduce_dtype=torch.float32, cast_forward_inputs=False)
        for module in [*layers, network]:
            fully_shard(_widen(module), mesh=self._mesh, mp_policy=precision)


ALONE = Team(torch.device("cpu"))


def whole(tensor: Tensor) -> Tensor:
    """A tensor that may be sharded, in one piece. Every process must ask."""
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def _widen(module: nn.Module) -> nn.Module:
    for parameter in module.parameters():
        if parameter.requires_grad and parameter.dtype != torch.float32:
            parameter.data = parameter.data.float()
    return module
