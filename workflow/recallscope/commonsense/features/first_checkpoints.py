"""Release 0.1.0 kept an autoencoder's checkpoint as `STEP-PROCESSES-RANK.safetensors`, a file a process."""

from collections import Counter, defaultdict
from pathlib import Path

import torch

from recallscope.commonsense.features.tensor_files import open_tensors
from recallscope.distributed.checkpoints import saved_checkpoints, write_checkpoint
from recallscope.distributed.team import ALONE


def convert_first_checkpoint(folder: Path) -> None:
    """Writes the last one that has all its files in today's form."""
    found = Counter(path.stem.rpartition("-")[0] for path in folder.glob("[0-9]*.safetensors"))
    whole = [name for name, files in found.items() if files == int(name.rpartition("-")[2])]
    if not whole or saved_checkpoints(folder):
        return
    parts = defaultdict(list)
    for path in sorted(folder.glob(f"{max(whole)}-*.safetensors")):
        with open_tensors(path) as file:
            for name in file.offset_keys():
                key = name.replace(".exp_avg", "/exp_avg") if ".exp_avg" in name else f"{name}/value"
                parts[key].append(file.get_tensor(name))
    record = {name: parts.pop(f"{name}/value")[0].item() for name in ("steps", "scale")}
    tensors = {key: each[0] if key.startswith("b_dec") else torch.cat(each) for key, each in parts.items()}
    write_checkpoint(folder, record["steps"], tensors, record, ALONE)
