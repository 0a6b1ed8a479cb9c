"""Checkpoints of the trained parameters and their optimiser state. Each appears whole or not at all.

Every process writes its own shard, and any number of processes can read the result.
"""

import json
import shutil
import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor
from torch.distributed.checkpoint.api import CheckpointException
from torch.distributed.checkpoint.state_dict_loader import load
from torch.distributed.checkpoint.state_dict_saver import save

from recallscope.errors import RecallscopeError
from recallscope.tables.files import check_format, write_text
from recallscope.tuning.processes import Team

FORMAT_VERSION = 1


@dataclass
class History:
    """What training has done so far, over all attempts."""

    steps: list[dict[str, float]] = field(default_factory=list)
    seconds: float = 0
    peak_gb: float = 0


class Checkpoints:
    def __init__(
        self, folder: Path, parameters: Mapping[str, Tensor], optimiser: torch.optim.AdamW, team: Team
    ) -> None:
        self._folder, self._parameters, self._optimiser, self._team = folder, parameters, optimiser, team

    def save(self, history: History) -> None:
        scratch = self._folder / "unfinished"
        if self._team.leads:
            shutil.rmtree(scratch, ignore_errors=True)
        self._team.wait()
        self._transfer(save, scratch)
        if self._team.leads:
            write_text(scratch / "history.json", json.dumps({"format": FORMAT_VERSION, **asdict(history)}))
            older = self._saved()
            scratch.rename(self._folder / f"step-{len(history.steps):09d}")
            for folder in older:
                shutil.rmtree(folder)
        self._team.wait()

    def restore(self) -> History:
        """Loads the last checkpoint, if there is one."""
        if not (saved := self._saved()):
            return History()
        try:
            record = json.loads((saved[-1] / "history.json").read_text(encoding="utf-8"))
            check_format(saved[-1], record.pop("format"), FORMAT_VERSION)
            history = History(**record)
            for parameter in self._parameters.values():
                self._optimiser.state[parameter] = {
                    "step": torch.tensor(float(len(history.steps))),
                    "exp_avg": torch.zeros_like(parameter),
                    "exp_avg_sq": torch.zeros_like(parameter),
                }
            self._transfer(load, saved[-1])
        except torch.OutOfMemoryError:
            raise
        except (OSError, ValueError, KeyError, RuntimeError):
            raise RecallscopeError(
                f"The checkpoint {saved[-1]} is damaged. Delete it, and training starts again."
            ) from None
        return history

    def _saved(self) -> list[Path]:
        return sorted(self._folder.glob("step-*"))

    def _transfer(self, operation: Callable[..., object], folder: Path) -> None:
        tensors = {}
        for name, parameter in self._parameters.items():
            tensors[f"{name}/value"] = parameter.detach()
            for moment in ("exp_avg", "exp_avg_sq"):
                tensors[f"{name}/{moment}"] = self._optimiser.state[parameter][moment]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "torch.distributed is")
            try:
                operation(tensors, checkpoint_id=folder, no_dist=self._team.size == 1)
            except CheckpointException as error:  # not an Exception, and hides a full disk
                cause, _ = next(iter(error.failures.values()))
                raise (
                    cause if isinstance(cause, OSError | torch.OutOfMemoryError) else RuntimeError(cause)
                ) from None
