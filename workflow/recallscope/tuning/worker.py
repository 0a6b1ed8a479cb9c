"""One of several training processes, started by torchrun or by srun: `python -m … FOLDER`."""

import os
import sys
from datetime import timedelta
from pathlib import Path

import torch
from accelerate import PartialState

from recallscope.model.workers import as_worker
from recallscope.tables.files import write_text
from recallscope.tuning.launch import OUTCOME, TASK
from recallscope.tuning.processes import Team
from recallscope.tuning.task import Task, perform

_PATIENCE = timedelta(hours=1)  # the others wait while one process writes a large model


def main(folder: Path) -> None:
    task = Task.model_validate_json((folder / TASK).read_text(encoding="utf-8"))
    if task.hardware.nodes > 1:
        os.environ |= _from_slurm()
    state = PartialState(cpu=task.device == "cpu", timeout=_PATIENCE)
    team = Team(
        torch.device("cpu") if task.device == "cpu" else state.device,
        state.process_index,
        state.num_processes,
    )
    with as_worker("tune", folder, team.leads):
        outcome = perform(task, team)
    if team.leads:
        write_text(folder / OUTCOME, outcome.model_dump_json())
    team.wait()
    state.destroy_process_group()


def _from_slurm() -> dict[str, str]:
    """What torchrun would have set. The first task runs beside srun, at a port that follows from the job."""
    slurm = os.environ
    return {
        "RANK": slurm["SLURM_PROCID"],
        "LOCAL_RANK": slurm["SLURM_LOCALID"],
        "WORLD_SIZE": slurm["SLURM_NTASKS"],
        "MASTER_ADDR": slurm.get("MASTER_ADDR", slurm["SLURM_LAUNCH_NODE_IPADDR"]),
        "MASTER_PORT": slurm.get("MASTER_PORT", str(20_000 + int(slurm["SLURM_JOB_ID"]) % 10_000)),
    }


if __name__ == "__main__":
    main(Path(sys.argv[1]))
