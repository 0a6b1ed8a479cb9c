"""What a training job asks of a cluster."""

from collections.abc import Mapping
from typing import Any

from recallscope.config.tuning import Hardware

RESOURCES = ("gpu", "gpu_model", "gres", "mem_mb", "nodes", "tasks_per_node", "cpus_per_task", "mpi")
"""Those that the hardware settings decide."""


def training_request(estimate: Mapping[str, Any], hardware: Hardware, threads: int) -> dict[str, Any]:
    """`estimate` is the request on one node, from the model's size. What is None is not asked for."""
    request = dict.fromkeys(RESOURCES) | dict(estimate)
    on_gpus = bool(estimate["gpu"])
    if hardware.nodes == 1 or not hardware.processes:
        return request | ({"gpu": hardware.processes} if hardware.processes and on_gpus else {})
    gres = ":".join(filter(None, ["gpu", estimate["gpu_model"], str(hardware.processes)]))
    return request | {
        "gpu": None,  # it would count the whole job's GPUs; `gres` counts each node's
        "gpu_model": None,
        "gres": gres if on_gpus else None,
        "nodes": hardware.nodes,
        "tasks_per_node": hardware.processes,
        "cpus_per_task": max(1, threads // hardware.processes),
        "mpi": "srun",  # so that the executor leaves it to the job to start its tasks
    }
