"""Runs a tuning task: in this process, in one for each GPU of this node, or over a Slurm allocation."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import torch

from recallscope.errors import RecallscopeError
from recallscope.tables.files import write_text
from recallscope.tuning.processes import Team
from recallscope.tuning.task import Outcome, Task, perform

TASK, OUTCOME, FAILURE = "task.json", "outcome.json", "failure.txt"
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
    for name in (OUTCOME, FAILURE):
        (task.folder / name).unlink(missing_ok=True)
    # A script finds the library through its own sys.path, which a new interpreter does not inherit.
    library = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {
        "OMP_NUM_THREADS": str(max(1, threads // processes)),
        "PYTHONPATH": os.pathsep.join(library),
    }
    command = [*_launcher(task.hardware.nodes, processes), "-m", _WORKER, str(task.folder.resolve())]
    with subprocess.Popen(command, env=environment) as workers:
        try:
            status = workers.wait()
        finally:
            workers.terminate()
    if (task.folder / FAILURE).exists():
        raise RecallscopeError((task.folder / FAILURE).read_text(encoding="utf-8"))
    if status:
        raise RecallscopeError(
            f"A training process ended with status {status}; its message is in the job's standard error. If "
            "memory ran out, lower hardware.micro_batch or set hardware.recompute. A rerun resumes."
        )
    return Outcome.model_validate_json((task.folder / OUTCOME).read_text(encoding="utf-8"))


def _launcher(nodes: int, processes: int) -> list[str]:
    if nodes == 1:
        local = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={processes}"]
        return [sys.executable, "-m", "torch.distributed.run", *local]
    if "SLURM_JOB_ID" not in os.environ:
        raise RecallscopeError(f"hardware.nodes is {nodes}, which needs `--profile slurm`.")
    tasks = [f"--nodes={nodes}", f"--ntasks={nodes * processes}", f"--ntasks-per-node={processes}"]
    return ["srun", *tasks, "--kill-on-bad-exit", sys.executable]
