"""What a tuning job knows of itself."""

from typing import Any

from recallscope.config.tuning import Hardware, Tuning
from recallscope.job import Job


def run_columns(job: Job) -> dict[str, Any]:
    """The job's wildcards, which begin each row that it writes."""
    return {name: int(value) if name == "seed" else value for name, value in job.wildcards.items()}


def hardware_of(job: Job) -> Hardware:
    """Read beside the rule's settings, so that other hardware reruns nothing."""
    tuning = Tuning.model_validate(job.config.get("tuning", {}))
    return tuning.hardware_of(job.setting("name"), job.wildcards.method)
