"""How much a job asks of a cluster. It follows from the settings alone, so a dry run needs no network."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from math import ceil, prod
from pathlib import Path
from typing import Any, NamedTuple

from recallscope.config.cluster import Cluster
from recallscope.config.models import ModelSettings, Runtime
from recallscope.config.tuning import Hardware

ASSUMED_BILLIONS = 8.0
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])(?:(\d+)x)?(\d+(?:\.\d+)?)([bm])(?![a-z\d])", re.IGNORECASE)
_LONGEST_HEADER = 10**8  # the safetensors format's own limit
_GPU_SHARE = 0.7  # for the weights; the rest is for activations
_TRAINING_BYTES = 16  # a float32 value, its gradient and Adam's two moments
_PYTHON_GB = 4
_LOADED_GB_A_MINUTE = 12
_SPARE_MINUTES, _TIME_MARGIN = 10, 3


class ResourceRequest(NamedTuple):
    """A model job's resources, under Snakemake's names. What is None is not asked for."""

    gpu: int | None
    gpu_model: str | None
    nodes: int
    mem_mb: int
    runtime: int
    slurm_partition: str | None
    constraint: str | None
    gpu_minutes: int
    """Expected, for the estimate of `recallscope doctor`. Slurm never sees it."""


def billions_of(model: ModelSettings) -> float | None:
    """A model's parameters, from its settings, its files or its name, if any of them tells."""
    told = (
        _billions_in_files(each) or _billions_in_name(Path(each).name) for each in _with_base(model.source)
    )
    return model.billions or next(filter(None, told), None)


def _with_base(source: str) -> Iterator[str]:
    """An adapter is as large as the model that it names, whatever its own name says."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        if not _billions_in_files(source):
            config = Path(source, "adapter_config.json").expanduser()
            yield str(json.loads(config.read_bytes())["base_model_name_or_path"])
    yield source


def trained_share(method: str) -> float:
    """How much of a model a tuning method is taken to train, before any components are chosen."""
    return 1 if method == "sft" else 0.05


def gpus_needed(model: ModelSettings, cluster: Cluster, runtime: Runtime, training: float | None) -> int:
    if runtime.device == "cpu":
        return 0
    return ceil(_working_gb(model, training) / (_GPU_SHARE * cluster.gpu_gb))


def model_request(
    model: ModelSettings,
    cluster: Cluster,
    runtime: Runtime,
    tokens: float,
    training: float | None = None,
    attempt: int = 1,
    hardware: Hardware | None = None,
) -> ResourceRequest:
    """For a job that passes `tokens` through the model, and trains the share `training` of its weights.

    The GPUs and the memory are those of one of `hardware`'s nodes.
    """
    billions, hardware = billions_of(model) or ASSUMED_BILLIONS, hardware or Hardware()
    weights_gb, gpus = _working_gb(model, None), gpus_needed(model, cluster, runtime, training)
    gpus = gpus and (hardware.processes or gpus)
    # Without training there is one process, and each of its GPUs holds some layers and waits its turn.
    processes = hardware.processes or (max(gpus, 1) if training else 1)
    # A node's processes load the weights in turn. What is trained is gathered on the host to be saved.
    held_gb = weights_gb + 4 * billions * (training or 0)
    if not gpus:
        held_gb = _working_gb(model, training) + (weights_gb if processes > 1 else 0)
    host_gb = (_PYTHON_GB * processes + held_gb) * (1 + attempt) / 2
    # Forward, back, and the gradients of the trained weights.
    operations = (4 + 2 * training if training else 2) * 1e9 * billions * tokens
    computing = operations / (1e12 * cluster.tflops * processes * hardware.nodes) / 60
    minutes = processes * weights_gb / _LOADED_GB_A_MINUTE + computing
    return ResourceRequest(
        gpu=gpus or None,
        gpu_model=cluster.gpu_type if gpus else None,
        nodes=1,  # or Slurm may spread the GPUs over several
        mem_mb=cluster.capped_mb(1000 * host_gb),
        runtime=ceil(min((_SPARE_MINUTES + _TIME_MARGIN * minutes) * attempt, 60 * cluster.max_hours)),
        slurm_partition=cluster.gpu_partition or cluster.partition,
        constraint=cluster.gpu_constraint,
        gpu_minutes=ceil(hardware.nodes * gpus * minutes),
    )


def shared_request(cluster: Cluster) -> dict[str, Any]:
    """What every job asks for, unless its rule says otherwise."""
    request = {"slurm_account": cluster.account, "slurm_partition": cluster.partition}
    return {name: value for name, value in request.items() if value}


def _working_gb(model: ModelSettings, training: float | None) -> float:
    frozen_bytes, share = 2 if model.dtype == "bfloat16" else 4, training or 0
    return (billions_of(model) or ASSUMED_BILLIONS) * ((1 - share) * frozen_bytes + share * _TRAINING_BYTES)


def _billions_in_name(name: str) -> float | None:
    if not (found := _SIZE_IN_NAME.search(name)):
        return None
    experts, number, unit = found.groups()
    return int(experts or 1) * float(number) / (1 if unit.lower() == "b" else 1000)


@cache
def _billions_in_files(source: str) -> float | None:
    count = 0
    try:
        for path in Path(source).expanduser().glob("model*.safetensors"):
            with path.open("rb") as file:
                length = int.from_bytes(file.read(8), "little")
                header = json.loads(file.read(min(length, _LONGEST_HEADER)))
            count += sum(prod(entry["shape"]) for name, entry in header.items() if name != "__metadata__")
    except (OSError, ValueError):
        return None  # loading the model will name the damage
    return count / 1e9 or None
