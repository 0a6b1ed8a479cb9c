"""Starts training, in this process or under torchrun. Run as a module, it is one of torchrun's workers."""

import json
import logging
import os
import subprocess
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist

from recallscope.commonsense.features.training import Plan, train
from recallscope.errors import RecallscopeError
from recallscope.model.loading import load_pinned
from recallscope.tables.files import write_text

_PLAN, _FOLDERS, _FAILURE = "plan.json", "folders.json", "failure.txt"
_PATIENCE = timedelta(hours=12)  # the others wait while one tokenizes the corpus


def launch(plan: Plan, processes: int, threads: int) -> dict[int, Path]:
    """Each layer's trained autoencoder, as a folder."""
    if processes == 1:
        torch.set_num_threads(threads)
        return train(load_pinned(plan.pin, plan.runtime), plan)
    if _on_gpus(plan) and processes > torch.cuda.device_count():
        raise RecallscopeError(
            f"features.processes is {processes}, but this job sees {torch.cuda.device_count()} GPU(s)."
        )
    with tempfile.TemporaryDirectory() as name:
        exchange = Path(name)
        write_text(exchange / _PLAN, plan.model_dump_json())
        torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
        # A Snakemake script finds the library through its sys.path, which new interpreters do not inherit.
        paths = filter(None, [str(Path(__file__).parents[3]), os.environ.get("PYTHONPATH")])
        own = {"OMP_NUM_THREADS": str(max(1, threads // processes)), "PYTHONPATH": os.pathsep.join(paths)}
        command = [*torchrun, f"--nproc-per-node={processes}", "-m", __name__, name]
        status = subprocess.run(command, env=os.environ | own, check=False).returncode
        if (exchange / _FAILURE).exists():
            raise RecallscopeError((exchange / _FAILURE).read_text(encoding="utf-8"))
        if status:
            raise RecallscopeError(
                "A training process failed; its message is in the job's standard error. If "
                "memory ran out, raise features.processes or lower training.buffer_tokens."
            )
        return {int(layer): Path(path) for layer, path in json.loads((exchange / _FOLDERS).read_bytes())}


def _on_gpus(plan: Plan) -> bool:
    return plan.runtime.device != "cpu" and torch.cuda.is_available()


def _work(exchange: Path) -> None:
    plan, rank = Plan.model_validate_json((exchange / _PLAN).read_bytes()), int(os.environ["LOCAL_RANK"])
    runtime = plan.runtime
    if _on_gpus(plan):
        torch.cuda.set_device(rank)
        runtime = runtime.model_copy(update={"device": f"cuda:{rank}"})
    logging.basicConfig(format="%(asctime)s train_autoencoders: %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("recallscope").setLevel(logging.ERROR if rank else logging.INFO)
    dist.init_process_group("nccl" if _on_gpus(plan) else "gloo", timeout=_PATIENCE)
    try:
        folders = train(load_pinned(plan.pin, runtime), plan)
    except RecallscopeError as error:
        write_text(exchange / _FAILURE, str(error))
        sys.exit(1)
    if rank == 0:
        write_text(exchange / _FOLDERS, json.dumps(list(folders.items()), default=str))
    dist.destroy_process_group()


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
