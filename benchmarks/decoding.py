"""Host work in a decoding step of 700 edited rows, beside the earlier code: `python -m benchmarks.decoding`.

That is all but the layers and the logits, so it is what a GPU would wait for. The model is random and thin,
with a real tokenizer and a real depth. A few rows end at each step.
"""

from dataclasses import asdict
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

from benchmarks.common import SMALL, require
from benchmarks.versions import EARLIER, host_work, under_earlier_code
from recallscope.model.batching import reuse_freed_memory
from recallscope.model.generation import Request
from recallscope.model.neurons import Edit
from recallscope.services.hub import fetch_model

ROWS, TOKENS, LAYERS, NEURONS, EDITED = 770, 48, 32, 32, 40
ENDING = 0.004
"""The share of the vocabulary that ends a reply."""


def save_thin_model(folder: str) -> None:
    tokenizer = AutoTokenizer.from_pretrained(fetch_model(SMALL)[0])
    shape = {"hidden_size": 16, "intermediate_size": NEURONS, "num_hidden_layers": LAYERS}
    ends = list(range(2, len(tokenizer), round(1 / ENDING)))
    config = LlamaConfig(vocab_size=len(tokenizer), num_attention_heads=1, eos_token_id=ends, **shape)
    torch.manual_seed(0)
    hf = AutoModelForCausalLM.from_config(config).requires_grad_(False)
    # With these each token leads to another, and the rows' replies all differ.
    for weight in (hf.get_input_embeddings().weight, hf.get_output_embeddings().weight):
        weight /= weight.norm(dim=1, keepdim=True)
    hf.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def requests() -> list[dict[str, Any]]:
    chance, found = np.random.default_rng(0), []
    for row in range(ROWS):
        neurons = tuple(divmod(int(n), NEURONS) for n in chance.choice(LAYERS * NEURONS, EDITED, False))
        found.append(asdict(Request((*range(100, 200), 1000 + row), Edit(neurons, 2.0, 100))))
    return found


def main() -> None:
    reuse_freed_memory()
    with TemporaryDirectory() as folder:
        save_thin_model(folder)
        ours, rows, replies = host_work(folder, requests(), TOKENS)
        theirs, _, expected = under_earlier_code(host_work, folder, requests(), TOKENS)
    print(f"a step of {rows:.0f} rows: {EARLIER} {theirs * 1e3:.1f} ms, today {ours * 1e3:.1f} ms (goal 10)")
    same = sum(own == other for own, other in zip(replies, expected, strict=True))
    print(f"  {same} of {ROWS} replies have the same tokens")
    require(same >= 0.99 * ROWS, "the replies agree, but for a random model's near ties")


if __name__ == "__main__":
    main()
