"""What a tuning job knows of itself."""

import os
from typing import Any

from recallscope.config.settings import load_settings
from recallscope.config.tuning import Hardware
from recallscope.job import Job
from recallscope.tuning.requests import hardware_on_cluster


def run_columns(job: Job) -> dict[str, Any]:
    """The job's wildcards, which begin each row that it writes."""
    return {name: int(value) if name == "seed" else value for name, value in job.wildcards.items()}


def hardware_of(job: Job) -> Hardware:
    """Read beside the rule's settings, so that other hardware reruns nothing."""
    settings, model, method = load_settings(job.config), job.setting("name"), job.wildcards.method
    asked = hardware_on_cluster(settings, model, method)
    granted = os.environ.get("SLURM_JOB_NUM_NODES") == str(asked.nodes)
    return asked if granted else settings.tuning.hardware_of(model, method)
