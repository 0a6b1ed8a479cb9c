"""The processes that train one model together, and how its weights are spread over them."""

import resource
import sys
from collections.abc import Iterable
from dataclasses import dataclass

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import DTensor


@dataclass(frozen=True)
class Team:
    """This process's place among them. The default is to be alone."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def wait(self) -> None:
        if self.size > 1:
            dist.barrier()

    def total(self, value: Tensor) -> float:
        if self.size > 1:
            dist.all_reduce(value)
        return float(value)

    def peak_gb(self) -> float:
        """The most memory that any process has held: on its GPU, or else resident."""
        if self.device.type == "cuda":
            own = torch.cuda.max_memory_allocated(self.device)
        else:
            own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
                1 if sys.platform == "darwin" else 1024
            )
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
        mesh = init_device_mesh(self.device.type, (self.size,))
        precision = MixedPrecisionPolicy(dtype, reduce_dtype=torch.float32, cast_forward_inputs=False)
        for module in [*layers, network]:
            fully_shard(_widen(module), mesh=mesh, mp_policy=precision)


def whole(tensor: Tensor) -> Tensor:
    """A tensor that may be sharded, in one piece. Every process must ask."""
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def _widen(module: nn.Module) -> nn.Module:
    for parameter in module.parameters():
        if parameter.requires_grad and parameter.dtype != torch.float32:
            parameter.data = parameter.data.float()
    return module
