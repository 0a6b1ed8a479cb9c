"""What `recallscope doctor --probe-gpu` runs on a GPU node."""

import sys

import torch

from recallscope.errors import RecallscopeError
from recallscope.model.devices import describe, uses_gpu

if __name__ == "__main__":
    try:
        uses_gpu("cuda")
        # torch also sees a GPU that is too old or too new for its kernels.
        ones = torch.ones(64, 64, dtype=torch.bfloat16, device="cuda")
        (ones @ ones).sum().item()
    except (RecallscopeError, RuntimeError) as error:
        sys.exit(str(error))
    print(f"torch computes on {describe(ones.device)}")
