"""What a cluster offers."""

from math import ceil

from pydantic import Field

from recallscope.config.base import Count, Section

_NAME = r"^[\w.,@:+-]+$"


class Cluster(Section, coerce_numbers_to_str=True):
    """What jobs ask of Slurm under `--profile slurm`. None of it causes a rerun."""

    account: str | None = Field(None, pattern=_NAME)
    """The account of every job. By default the executor guesses it from your last job."""
    partition: str | None = Field(None, pattern=_NAME)
    """The partition of jobs that load no model. By default the cluster's own default."""
    gpu_partition: str | None = Field(None, pattern=_NAME)
    """The partition of jobs that load a model. By default `partition`."""
    gpu_type: str | None = Field(None, pattern=r"^[A-Za-z0-9_.]+$")
    """The GPU type, as `sinfo -o %G` has it. The executor takes no `-` here: use `gpu_constraint` then."""
    gpu_constraint: str | None = None
    """A node feature that model jobs need, as for `sbatch --constraint`."""
    gpu_gb: float = Field(80, gt=0)
    """The memory of one GPU, which decides how many a model gets."""
    gpus_per_node: Count = 4
    """The GPUs of one node. Tuning that needs more is spread over several nodes."""
    cpus: Count = 8
    """The threads of a model job, on a cluster or not. `--cores` lowers it."""
    max_hours: float = Field(24, gt=0)
    """No job asks for longer. One that runs out of time is retried, and goes on from its saved work."""
    max_gb: float | None = Field(None, gt=0)
    """No model job asks for more memory on a node."""
    tflops: float = Field(20, gt=0)
    """The speed that a model job is assumed to keep up, in 10¹² operations a second. Times follow from it."""

    def capped_mb(self, megabytes: float) -> int:
        return ceil(min(megabytes, 1000 * self.max_gb) if self.max_gb else megabytes)
