"""Starts training, in this process or under torchrun. Run as a module, it is one of torchrun's workers."""

import json
import os
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist

from recallscope.commonsense.features.training import Plan, train
from recallscope.errors import RecallscopeError
from recallscope.loading import load_pinned
from recallscope.model.workers import as_worker, run_workers, torchrun
from recallscope.tables.files import write_text

_PLAN, _FOLDERS = "plan.json", "folders.json"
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
        advice = "raise features.processes or lower training.buffer_tokens"
        run_workers(torchrun(processes), __name__, exchange, threads // processes, advice)
        return {int(layer): Path(path) for layer, path in json.loads((exchange / _FOLDERS).read_bytes())}


def _on_gpus(plan: Plan) -> bool:
    return plan.runtime.device != "cpu" and torch.cuda.is_available()


def _work(exchange: Path) -> None:
    plan, rank = Plan.model_validate_json((exchange / _PLAN).read_bytes()), int(os.environ["LOCAL_RANK"])
    runtime = plan.runtime
    if _on_gpus(plan):
        torch.cuda.set_device(rank)
        runtime = runtime.model_copy(update={"device": f"cuda:{rank}"})
    dist.init_process_group("nccl" if _on_gpus(plan) else "gloo", timeout=_PATIENCE)
    with as_worker("train_autoencoders", exchange, rank == 0):
        folders = train(load_pinned(plan.pin, runtime), plan)
    if rank == 0:
        write_text(exchange / _FOLDERS, json.dumps(list(folders.items()), default=str))
    dist.destroy_process_group()


if __name__ == "__main__":
    _work(Path(sys.argv[1]))
