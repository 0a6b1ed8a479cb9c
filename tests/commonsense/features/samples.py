"""A small corpus and plain references that the tests of features share."""

import numpy as np
import torch

from recallscope.commonsense.features.corpus import Sequences
from recallscope.commonsense.features.documents import Documents
from recallscope.commonsense.features.training import AutoencoderPlan
from recallscope.config.features import AutoencoderTraining, Corpus
from recallscope.services.autoencoders import pin_folder

_WORDS = "the river runs through old town capital of Japan author book was born in France language".split()  # noqa: SIM905
_LINES = [" ".join(line) for line in np.random.default_rng(0).choice(_WORDS, (400, 8))]
DOCUMENTS = Documents(texts={"training": _LINES[:340], "held_out": _LINES[340:]})
CORPUS = Corpus(sequence_tokens=16, training_tokens=1600, held_out_tokens=320)
TRAINING = AutoencoderTraining(
    latents=67, k=4, batch_tokens=100, buffer_tokens=640, passes=3, dead_tokens=100
)


def plan_in(folder, **changes):
    settings = {"documents": DOCUMENTS, "corpus": CORPUS, "training": TRAINING, "layers": [1], "seed": 0}
    return AutoencoderPlan(**settings | changes, cache=folder / "cache", folder=folder / "trained")


def texts_of(model, cache):
    return tuple(Sequences(model, DOCUMENTS, part, CORPUS, 0, cache) for part in ("training", "held_out"))


def pin_of(folder, layer=1, site=None):
    return pin_folder(folder) | {"layer": layer, "site": site}


def hooked(plain, module, tokens, edit=None):
    """A module's output and the logits, by an ordinary hook on a model that has none of our code."""
    seen = []

    def hook(_, __, output):
        seen.append(output[0] if isinstance(output, tuple) else output)
        return edit(output) if edit else None

    with plain.base_model.get_submodule(module).register_forward_hook(hook):
        logits = plain(torch.as_tensor(tokens).long()).logits
    return seen[0], logits
