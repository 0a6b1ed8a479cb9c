"""Runs a tuning task: in this process, in one for each GPU of this node, or over a Slurm allocation."""

import os
import shutil
import sys

import torch

from recallscope.errors import RecallscopeError
from recallscope.model.workers import run_workers, torchrun
from recallscope.tables.files import write_text
from recallscope.tuning.processes import Team
from recallscope.tuning.task import Outcome, Task, perform

TASK, OUTCOME = "task.json", "outcome.json"
_WORKER = "recallscope.tuning.worker"


def launch(task: Task, threads: int) -> Outcome:
    """Writes the task's delta. Its checkpoints are kept unless that ends well."""
    on_gpu = task.device != "cpu" and torch.cuda.is_available()
    if task.device.startswith("cuda") and not on_gpu:
        raise RecallscopeError(f"runtime.device is '{task.device}', but no GPU is visible.")
    visible = torch.cuda.device_count() if on_gpu and ":" not in task.device else 1
    processes = task.hardware.processes or visible
    if on_gpu and processes > visible:
        raise RecallscopeError(f"hardware.processes is {processes}, but this job has {visible} GPU(s).")
    if processes * task.hardware.nodes > 1:
        outcome = _in_workers(
            task.model_copy(update={"device": "cuda" if on_gpu else "cpu"}), processes, threads
        )
    else:
        torch.set_num_threads(threads)
        outcome = perform(task, Team(torch.device(task.device.replace("auto", "cuda") if on_gpu else "cpu")))
    shutil.rmtree(task.folder, ignore_errors=True)
    return outcome


def _in_workers(task: Task, processes: int, threads: int) -> Outcome:
    write_text(task.folder / TASK, task.model_dump_json())
    (task.folder / OUTCOME).unlink(missing_ok=True)
    advice = "lower hardware.micro_batch or set hardware.recompute"
    run_workers(_launcher(task.hardware.nodes, processes), _WORKER, task.folder, threads // processes, advice)
    return Outcome.model_validate_json((task.folder / OUTCOME).read_text(encoding="utf-8"))


def _launcher(nodes: int, processes: int) -> list[str]:
    if nodes == 1:
        return torchrun(processes)
    if "SLURM_JOB_ID" not in os.environ:
        raise RecallscopeError(f"hardware.nodes is {nodes}, which needs `--profile slurm`.")
    tasks = [f"--nodes={nodes}", f"--ntasks={nodes * processes}", f"--ntasks-per-node={processes}"]
    return ["srun", *tasks, "--kill-on-bad-exit", sys.executable]
