"""How release 0.1.0 wrote the folder `files`, which must never be written again by later code.

In that folder: `python ../recipe.py`, then `torchrun --standalone --nproc-per-node=2 ../recipe.py`.
Paths are relative, since a checkpoint is found by a digest of the model's folder among other things.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import torch

from recallscope.commonsense.features.autoencoders import load_autoencoder
from recallscope.commonsense.features.corpus import Sequences
from recallscope.commonsense.features.documents import Documents
from recallscope.commonsense.features.firings import Firings
from recallscope.commonsense.features.latents import Reading, active_latents
from recallscope.commonsense.features.quality import Survey, spliced_losses
from recallscope.commonsense.features.topk import Learner
from recallscope.commonsense.features.training import Plan, train
from recallscope.commonsense.items import Item
from recallscope.config import features, tuning
from recallscope.config.models import ModelSettings, Runtime
from recallscope.model.loading import load_pinned
from recallscope.services.autoencoders import pin_folder
from recallscope.services.hub import pin_model
from recallscope.tables.features import ACTIVE_LATENTS, CENSUS
from recallscope.tables.models import MODEL_PIN
from recallscope.tables.parquet import write_table
from recallscope.tables.store import Store
from recallscope.tuning.components import Components
from recallscope.tuning.processes import Team
from recallscope.tuning.task import Task, perform

LINES = [f"The river {n} runs through the old town {n * n} of France." for n in range(12)]
DOCUMENTS = Documents(texts={"training": LINES[:9], "held_out": LINES[9:]})
CORPUS = features.Corpus(sequence_tokens=8, training_tokens=96, held_out_tokens=24)
TRAINING = features.Training(latents=13, k=3, batch_tokens=21, buffer_tokens=48, passes=2, dead_tokens=30)
ITEMS = [Item(f"i{n}", f"Is {n} odd?", ("yes", "no"), 1 - n % 2, rationale="It is so.") for n in range(7)]
TEXT = "What is the capital of Japan?"


def pin():
    return pin_model("tiny", ModelSettings(source="model", dtype="float32")) | {"folder": "model"}


def tiny_model():
    return load_pinned(pin(), Runtime(device="cpu"))


def task(name):
    """Six steps, with a checkpoint after the fourth."""
    return Task(
        version=1,
        pin=pin(),
        method="ssft",
        components=Components(((0, 1), (1, 2)), (1,)),
        shared_keys=False,
        training=tuning.Training(batch=2, epochs=2, learning_rate=3e-3),
        seed=0,
        items=ITEMS[:6],
        demonstrations=ITEMS[6:],
        hardware=tuning.Hardware(checkpoint_steps=4),
        device="cpu",
        delta=f"{name}.safetensors",
        checkpoints=name,
    )


def plan(name):
    """Eight steps."""
    settings = {"documents": DOCUMENTS, "corpus": CORPUS, "training": TRAINING, "layers": [1], "seed": 0}
    return Plan(**settings, cache="corpus", folder=name, checkpoint_seconds=0)


def measure(model, folder):
    """What an autoencoder gives. All that needs the model is saved."""
    coder = load_autoencoder(pin_folder(folder) | {"layer": 1, "site": None}, model)
    texts = [Sequences(model, DOCUMENTS, part, CORPUS, 0, Path("corpus")) for part in DOCUMENTS.texts]
    survey, store = Survey(coder, *texts, Firings(model, [], 1, 1)), Store("saved", 1, model.identity)
    reading = Reading("set", "item", "cot", model.encode(TEXT), {"concept": 3})
    active = active_latents(model, [(coder, ["concept"])], [reading], 2, 2, store)
    return {
        "census": [{"model": "tiny", "layer": 1, "origin": "trained"} | survey.census()],
        "active": [{"model": "tiny"} | row for row in active],
        "losses": spliced_losses(survey, texts[1], 24, store),
    }


def write_checkpoints(team):
    outcome, step = perform(task(f"tuned-by-{team.size}"), team), Learner.step

    def interrupted(self, *arguments):
        if self.steps == 5:
            raise KeyboardInterrupt
        return step(self, *arguments)

    with patch.object(Learner, "step", interrupted), suppress(KeyboardInterrupt):
        train(tiny_model(), plan(f"interrupted-{team.size}"))
    return outcome


def write_the_rest():
    from recallscope import load_model
    from tests.tiny import save_tiny_model

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 2, "head_dim": 4}
    save_tiny_model("llama3", "model", tie_word_embeddings=True, **sizes)
    model, steps = tiny_model(), write_checkpoints(Team(torch.device("cpu"))).steps
    expected = measure(model, train(model, plan("autoencoder"))[1]) | {"pin": [pin()], "steps": steps}
    for name, table in {"pin": MODEL_PIN, "census": CENSUS, "active": ACTIVE_LATENTS}.items():
        write_table(f"{name}.parquet", table, expected[name], {"seed": 3})
    tuned = load_model("model", delta="tuned-by-1.safetensors")
    expected["tuned_norms"] = {name: float(weight.norm()) for name, weight in tuned.hf.named_parameters()}
    Path("expected.json").write_text(json.dumps(expected), encoding="utf-8")


if __name__ == "__main__" and "RANK" in os.environ:
    torch.distributed.init_process_group("gloo")
    write_checkpoints(Team(torch.device("cpu"), int(os.environ["RANK"]), 2))
elif __name__ == "__main__":
    write_the_rest()
