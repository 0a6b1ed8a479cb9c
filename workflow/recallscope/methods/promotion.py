"""The tokens that a neuron writes towards."""

from itertools import groupby
from typing import cast

import numpy as np
import pandas as pd
import torch

from recallscope.methods.arguments import NeuronsGiven, check_count, check_model, neuron_pairs
from recallscope.model.anatomy import weight_of
from recallscope.model.hook_points import promotion
from recallscope.model.model import Model

_COLUMNS = {"layer": int, "neuron": int, "rank": int, "token": str, "token_id": int, "logit": float}


@torch.no_grad()
def promoted_tokens(model: Model, neurons: NeuronsGiven, count: int = 10) -> pd.DataFrame:
    """The `count` tokens whose logits each neuron raises most directly, one a row, from rank 0.

    `logit` is that of the neuron's output direction after the final norm, without the norm's bias.
    A neuron whose activation is negative writes the opposite direction. So the sign of the table's column
    `activation` is used, if it has one; otherwise every activation is taken to be positive.
    """
    check_model(model)
    check_count("count", count)
    pairs = neuron_pairs(model, neurons)
    signed = isinstance(neurons, pd.DataFrame | pd.Series) and "activation" in neurons
    activations = np.ravel(cast(pd.DataFrame, neurons)["activation"]) if signed else np.ones(len(pairs))
    signs = {pair: -1 if value < 0 else 1 for pair, value in zip(pairs, activations, strict=True)}
    known = min(model.vocabulary, len(model.tokenizer))  # some unembeddings are padded
    word = model.encode("a")
    rows = {}
    for layer, group in groupby(sorted(signs), key=lambda pair: pair[0]):
        weight = weight_of(model.anatomy.layers[layer].down)
        for pair in group:
            logits = promotion(model, (layer, "down"), signs[pair] * weight[None, :, pair[1]])[0, :known] / 2
            best, tokens = (part.tolist() for part in logits.topk(min(count, known)))
            rows[pair] = [
                (*pair, rank, model.decode([token], after=word), token, best[rank])
                for rank, token in enumerate(tokens)
            ]
    table = pd.DataFrame([row for pair in signs for row in rows[pair]], columns=list(_COLUMNS))
    return table.astype(_COLUMNS)
