"""What a training job asks of a cluster."""

from collections.abc import Mapping
from math import ceil
from typing import Any

from recallscope.config.resources import gpus_needed, model_request, trained_share
from recallscope.config.settings import Settings
from recallscope.config.tuning import Hardware
from recallscope.tuning.workload import TuningWorkload

RESOURCES = ("gpu", "gpu_model", "gres", "mem_mb", "nodes", "tasks_per_node", "cpus_per_task", "mpi")
"""Those that the hardware settings decide."""


def hardware_on_cluster(settings: Settings, model: str, method: str) -> Hardware:
    """The settings' own, spread over nodes if it names no `processes` and one node has too few GPUs."""
    hardware, most = settings.tuning.hardware_of(model, method), settings.cluster.gpus_per_node
    gpus = gpus_needed(settings.model(model), settings.cluster, settings.runtime, trained_share(method))
    if hardware.processes or gpus <= most or most == 1:  # the executor refuses one task on each node
        return hardware
    nodes = ceil(gpus / most)
    return hardware.model_copy(update={"nodes": nodes, "processes": ceil(gpus / nodes)})


def tune_request(
    settings: Settings, model: str, dataset: str, method: str, attempt: int, threads: int
) -> dict[str, Any]:
    """All the resources of one `tune` job."""
    hardware = hardware_on_cluster(settings, model, method)
    tokens = TuningWorkload(settings).training(model, dataset, hardware.micro_batch)
    share = trained_share(method)
    estimate = model_request(
        settings.model(model), settings.cluster, settings.runtime, tokens, share, attempt, hardware
    )
    return training_request(estimate._asdict(), hardware, threads)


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
