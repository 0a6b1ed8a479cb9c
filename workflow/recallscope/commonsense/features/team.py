"""The processes that train together. Alone, every exchange is the identity."""

import torch
import torch.distributed as dist
from torch import Tensor


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def size() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def share(count: int, member: int, members: int) -> range:
    """One member's part of `count` things."""
    return range(count * member // members, count * (member + 1) // members)


def total(own: Tensor) -> Tensor:
    """The sum over processes. The gradient flows to this process's term."""
    if size() == 1:
        return own
    summed = own.detach().clone()
    dist.all_reduce(summed)
    return summed + (own - own.detach())


def gathered(own: Tensor) -> list[Tensor]:
    if size() == 1:
        return [own]
    parts = [torch.empty_like(own) for _ in range(size())]
    dist.all_gather(parts, own.contiguous())
    return parts


def broadcast(tensor: Tensor, owner: int) -> None:
    if size() > 1:
        dist.broadcast(tensor, owner)


def wait() -> None:
    if size() > 1:
        dist.barrier()
