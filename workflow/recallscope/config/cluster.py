"""What a cluster offers."""

from pydantic import Field

from recallscope.config.base import Section


class Cluster(Section):
    """Used by `--profile slurm`. None of it causes a rerun."""

    gpu_partition: str | None = None
    """The partition of jobs that load a model."""
    gpu_type: str | None = None
    """The GPU type to ask for, such as `a100`."""
    gpu_gb: float = Field(80, gt=0)
    """The memory of one GPU."""
