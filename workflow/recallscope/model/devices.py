"""Whether work goes to a GPU. A job that holds one never falls back to the CPU."""

import os

import torch

from recallscope.errors import RecallscopeError

_GRANTED = ("SLURM_GPUS_ON_NODE", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS")
"""Slurm sets these only in a job that it has given GPUs."""


def uses_gpu(device: str) -> bool:
    """For a value of `runtime.device`."""
    if device == "cpu":
        return False
    if torch.cuda.is_available():
        return True
    if device != "auto":
        raise RecallscopeError(f"The device '{device}' was asked for, but torch sees no GPU. {_cure()}")
    if any(name in os.environ for name in _GRANTED):
        raise RecallscopeError(f"Slurm gave this job a GPU, but torch sees none. {_cure()}")
    return False


def describe(device: torch.device) -> str:
    if device.type != "cuda":
        return f"the CPU with {torch.get_num_threads()} thread(s)"
    card = torch.cuda.get_device_properties(device)
    seen = f"{torch.cuda.device_count()} visible, CUDA {torch.version.cuda}"
    return f"{card.name} with {card.total_memory / 1e9:.0f} GB ({seen})"


def _cure() -> str:
    if torch.version.cuda is None:
        cause = f"torch {torch.__version__} is built without CUDA. Install a build with it"
    else:
        cause = (
            f"torch {torch.__version__} needs a driver for CUDA {torch.version.cuda.partition('.')[0]}. If "
            "nvidia-smi on that node shows an older one, install the build for it"
        )
    return f"{cause} (docs/cluster.md), or choose the device 'cpu'."
