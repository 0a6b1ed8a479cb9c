"""Checkpoints: tensors, in torch's distributed format, and a JSON record. Each appears whole or not at all.

Every process writes its own shard, and any number of processes can read the result.
"""

import json
import shutil
import time
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.distributed.checkpoint.api import CheckpointException
from torch.distributed.checkpoint.filesystem import FileSystemWriter
from torch.distributed.checkpoint.state_dict_loader import load
from torch.distributed.checkpoint.state_dict_saver import save

from recallscope.distributed.team import Team
from recallscope.errors import RecallscopeError
from recallscope.tables.files import check_format, write_text

FORMAT_VERSION = 1
Tensors = Mapping[str, Tensor]


class Interval:
    """Says when the next checkpoint is due, and says the same to every process. Each must ask."""

    def __init__(self, seconds: float, team: Team) -> None:
        self._seconds, self._team = seconds, team
        self.restart()

    def restart(self) -> None:
        """Call it after writing, so that a slow disk leaves the interval to training."""
        self._started = time.monotonic()

    def is_over(self) -> bool:
        late = time.monotonic() - self._started >= self._seconds
        return bool(self._team.total(torch.tensor(int(late), device=self._team.device)))


def training_state(parameters: Tensors, optimiser: torch.optim.Optimizer) -> dict[str, Tensor]:
    """The parameters and Adam's moments, not copies of them. Before the first step the moments are zero."""
    tensors = {}
    for name, parameter in parameters.items():
        tensors[f"{name}/value"], state = parameter.detach(), optimiser.state[parameter]
        if not state:
            state["step"] = torch.zeros((), device=parameter.device if optimiser.defaults["fused"] else "cpu")
            state |= {"exp_avg": torch.zeros_like(parameter), "exp_avg_sq": torch.zeros_like(parameter)}
        tensors |= {f"{name}/{moment}": state[moment] for moment in ("exp_avg", "exp_avg_sq")}
    return tensors


def set_step(optimiser: torch.optim.Optimizer, step: int) -> None:
    for state in optimiser.state.values():
        state["step"].fill_(step)


def saved_checkpoints(folder: Path) -> list[Path]:
    return sorted(folder.glob("step-*"))


def write_checkpoint(folder: Path, step: int, tensors: Tensors, record: dict[str, Any], team: Team) -> None:
    """Replaces the folder's earlier checkpoint."""
    scratch, target = folder / "unfinished", folder / f"step-{step:09d}"
    if target.exists():
        return
    if team.rank == 0:
        shutil.rmtree(scratch, ignore_errors=True)
    team.wait()
    # torch keeps all of a file's tensors in host memory until it is closed, so each gets a file of its own.
    writer = FileSystemWriter(scratch, single_file_per_rank=False)
    _transfer(partial(save, storage_writer=writer), tensors, scratch, team)
    if team.rank == 0:
        write_text(scratch / "history.json", json.dumps({"format": FORMAT_VERSION, **record}))
        scratch.rename(target)
        for older in saved_checkpoints(folder)[:-1]:
            shutil.rmtree(older)
    team.wait()


def read_checkpoint(folder: Path, tensors: Tensors, team: Team) -> dict[str, Any]:
    """Fills the tensors from the last checkpoint and returns its record, which is empty if there is none."""
    if not (saved := saved_checkpoints(folder)):
        return {}
    try:
        record: dict[str, Any] = json.loads((saved[-1] / "history.json").read_text(encoding="utf-8"))
        check_format(saved[-1], record.pop("format"), FORMAT_VERSION)
        _transfer(load, tensors, saved[-1], team)
    except torch.OutOfMemoryError:
        raise
    except (OSError, ValueError, KeyError, RuntimeError):
        raise RecallscopeError(
            f"The checkpoint {saved[-1]} is damaged. Delete it, and training starts again."
        ) from None
    return record


def _transfer(operation: Callable[..., object], tensors: Tensors, folder: Path, team: Team) -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "torch.distributed is")
        try:
            operation(dict(tensors), checkpoint_id=folder, no_dist=team.size == 1)
        except CheckpointException as error:  # not an Exception, and hides a full disk
            cause, _ = next(iter(error.failures.values()))
            plain = isinstance(cause, OSError | torch.OutOfMemoryError)
            raise (cause if plain else RuntimeError(cause)) from None
