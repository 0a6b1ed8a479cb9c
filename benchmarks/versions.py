"""Work that runs under today's code or under an earlier commit's, so it uses only what both have."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import torch

import recallscope
from recallscope.model import attention, generation
from recallscope.model.batching import reuse_freed_memory
from recallscope.model.generation import Request, Stage
from recallscope.model.neurons import Edit
from recallscope.model.traces import compute_prefix

EARLIER = "8673e3c"
_ROOT = Path(__file__).parents[1]
_BATCH = 256  # replies that a job saves at a time


def under_earlier_code(work: Callable[..., Any], *arguments: Any) -> Any:
    """One of this file's functions, in a process of its own. Arguments and result pass through JSON."""
    with TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", EARLIER], cwd=_ROOT, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        exchange = Path(folder, "exchange.json")
        exchange.write_text(json.dumps(arguments))
        command = [sys.executable, "-m", "benchmarks.versions", work.__name__, str(exchange)]
        subprocess.run(command, cwd=_ROOT, env=os.environ | {"PYTHONPATH": f"{folder}/workflow"}, check=True)
        return json.loads(exchange.read_text())


def replies(name: str, jobs: list[dict[str, Any]]) -> list[tuple[float, list[list[int]]]]:
    """Each job's CPU seconds and its replies' tokens."""
    model, results = recallscope.load_model(name), []
    warm_up = Request((1, 2), Edit(((0, 0),), 2.0))
    generation.generate(model, [warm_up], [Stage(1)])
    for job in jobs:
        requests = [_request(**each) for each in job["requests"]]
        stages = [Stage(each["tokens"], tuple(each["stops"]), each["cue"]) for each in job["stages"]]
        start, tokens = time.process_time(), []
        with torch.no_grad():
            prefix = compute_prefix(model, job["prefix"])
        for first in range(0, len(requests), _BATCH):
            batch = requests[first : first + _BATCH]
            tokens += [reply.tokens for reply in generation.generate(model, batch, stages, prefix)]
        results.append((time.process_time() - start, tokens))
    return results


def host_work(folder: str, given: list[dict[str, Any]], tokens: int) -> tuple[float, float, list[list[int]]]:
    """A step's median CPU seconds outside the layers and the logits; its median rows; the replies."""
    model = recallscope.load_model(folder, batch_gb=8)
    steps: list[tuple[float, int]] = []
    computing = [0.0]

    def count(sign: int) -> None:
        computing[0] += sign * time.process_time()

    def counted(owner: Any, name: str, sign: int) -> None:
        real = getattr(owner, name)

        @wraps(real)
        def timed(*arguments: Any) -> Any:
            count(-sign)
            result = real(*arguments)
            count(sign)
            return result

        setattr(owner, name, timed)

    def enter(_: Any, inputs: Any) -> None:
        steps.append((time.process_time() - computing[0], inputs[0].shape[1]))
        count(-1)

    model.anatomy.layers[0].block.register_forward_pre_hook(enter)
    model.anatomy.final_norm.register_forward_hook(lambda *_: count(1))
    counted(generation, "_choose", 1)  # the logits and their largest
    counted(vars(attention).get("PackedRows") or vars(attention)["Rows"], "_layout", -1)  # built on the host
    stages = [Stage(tokens, ("Question",)), Stage(1, ("\n",), "\nAnswer:")]
    found = generation.generate(model, [_request(**each) for each in given], stages)
    seconds, rows = torch.tensor(steps[-tokens:-1], dtype=torch.float64).T
    return median(seconds.diff().tolist()), median(rows.tolist()), [reply.tokens for reply in found]


def _request(tokens: list[int], edit: dict[str, Any] | None, bias: Any = (), **_: Any) -> Request:
    neurons = tuple((layer, neuron) for layer, neuron in edit["neurons"]) if edit else ()
    acting = Edit(neurons, edit["factor"], edit["start"]) if edit else None
    return Request(tuple(tokens), acting, bias=tuple((token, amount) for token, amount in bias))


if __name__ == "__main__":
    path = Path(sys.argv[2])
    if not Path(recallscope.__file__).is_relative_to(path.parent):
        raise SystemExit(f"Failed: the code of {EARLIER} is hidden by {recallscope.__file__}")
    reuse_freed_memory()
    path.write_text(json.dumps(globals()[sys.argv[1]](*json.loads(path.read_text()))))
