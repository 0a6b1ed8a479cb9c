"""Runs work in this process, in several on this node, or over a Slurm allocation.

Run as a module, it is one of those processes: `python -m … FOLDER`. Work and outcome pass through the folder.
"""

import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import torch
import torch.distributed as dist

from recallscope.distributed.team import Team
from recallscope.errors import RecallscopeError
from recallscope.model.devices import describe, uses_gpu
from recallscope.tables.files import write_text

T = TypeVar("T")
log = logging.getLogger("recallscope")
WORK, OUTCOME, FAILURE = "work.pickle", "outcome.pickle", "failure.txt"


def run_team(
    work: Callable[[Team], T],
    device: str,
    processes: int | None,
    threads: int,
    *,
    section: str,
    if_out_of_memory: str,
    patience: timedelta,
    folder: Path,
    nodes: int = 1,
) -> T:
    """What `work` returns on rank 0. By default a node has a process for each visible GPU.

    `section` holds the settings `processes` and `nodes`. Every node must see `folder`.
    """
    on_gpu = uses_gpu(device)
    visible = torch.cuda.device_count() if on_gpu and ":" not in device else 1
    processes = processes or visible
    if on_gpu and processes > visible:
        raise RecallscopeError(f"{section}.processes is {processes}, but this job has {visible} GPU(s).")
    if processes * nodes == 1:
        torch.set_num_threads(threads)
        return _perform(work, Team(torch.device(device.replace("auto", "cuda") if on_gpu else "cpu")))
    if nodes > 1 and "SLURM_JOB_ID" not in os.environ:
        raise RecallscopeError(f"{section}.nodes is {nodes}, which needs `--profile slurm`.")
    # A script finds the library through its own sys.path, which a new interpreter does not inherit.
    library = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    own = {"OMP_NUM_THREADS": str(max(1, threads // processes)), "PYTHONPATH": os.pathsep.join(library)}
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder.resolve()) as exchange:
        Path(exchange, WORK).write_bytes(pickle.dumps((work, on_gpu, nodes, patience)))
        command = [*_launcher(nodes, processes), "-m", __name__, exchange]
        with subprocess.Popen(command, env=os.environ | own) as workers:
            try:
                status = workers.wait()
            finally:
                workers.terminate()
        if Path(exchange, FAILURE).exists():
            raise RecallscopeError(Path(exchange, FAILURE).read_text(encoding="utf-8"))
        if status:
            raise RecallscopeError(
                f"A training process ended with status {status}; its message is in the job's standard error. "
                f"If memory ran out, {if_out_of_memory}. A rerun resumes."
            )
        outcome: T = pickle.loads(Path(exchange, OUTCOME).read_bytes())
        return outcome


def _perform(work: Callable[[Team], T], team: Team) -> T:
    log.info("Training in %d process(es), on %s", team.size, describe(team.device))
    return work(team)


def _launcher(nodes: int, processes: int) -> list[str]:
    if nodes == 1:
        local = ["--standalone", "--local-addr=127.0.0.1", f"--nproc-per-node={processes}"]
        return [sys.executable, "-m", "torch.distributed.run", *local]
    tasks = [f"--nodes={nodes}", f"--ntasks={nodes * processes}", f"--ntasks-per-node={processes}"]
    return ["srun", *tasks, "--kill-on-bad-exit", sys.executable]


def main(folder: Path) -> None:
    work, on_gpu, nodes, patience = pickle.loads((folder / WORK).read_bytes())
    if nodes > 1:
        os.environ |= _from_slurm()
    device = torch.device("cpu")
    if on_gpu:  # srun may show a task only its own GPU
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
        torch.cuda.set_device(device)
    dist.init_process_group("nccl" if on_gpu else "gloo", timeout=patience)
    team = Team.on(device)
    logging.basicConfig(format=f"%(asctime)s rank {team.rank}: %(message)s", datefmt="%H:%M:%S")
    log.setLevel(logging.ERROR if team.rank else logging.INFO)
    try:
        outcome = _perform(work, team)
    except RecallscopeError as error:
        write_text(folder / FAILURE, str(error))
        sys.exit(1)
    if team.rank == 0:
        (folder / OUTCOME).write_bytes(pickle.dumps(outcome))
    team.wait()
    dist.destroy_process_group()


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
