"""How much a model job asks of a cluster."""

from math import ceil
from typing import Any

from recallscope.config.cluster import Cluster
from recallscope.config.models import ModelSettings


def model_request(
    model: ModelSettings, cluster: Cluster, tokens: float, training: float | None, attempt: int
) -> dict[str, Any]:
    billions = model.billions or 1
    gigabytes = billions * ((2 if model.dtype == "bfloat16" else 4) + 16 * (training or 0))
    return {
        "gpu": ceil(gigabytes / (0.7 * cluster.gpu_gb)),
        "mem_mb": ceil(1000 * (3 + gigabytes) * attempt),
        "runtime": ceil((15 + 2e9 * billions * tokens / 2e13 / 60) * attempt),
        "slurm_partition": cluster.gpu_partition,
        "gpu_model": cluster.gpu_type,
    }
