"""A four-layer Llama trained on random facts, as (subject, relation, relation).

It learns the bridge at the first relation and the answer at the second. Shown most chains, it answers the
others too, which only composing explains. Shown few, it learns those by heart.
"""

import logging
from itertools import count
from typing import Any

import torch
import transformers
from tokenizers import Regex, normalizers, pre_tokenizers
from torch import Tensor

from recallscope.errors import RecallscopeError
from recallscope.twohop.calibration.testbed import (
    END,
    UNKNOWN,
    PlantedChain,
    Testbed,
    as_model,
    word_tokenizer,
)

log = logging.getLogger(__name__)
ENTITIES, RELATIONS = 30, 12
_WORDS = [*(f"thing{n}" for n in range(ENTITIES)), *(f"link{n}" for n in range(RELATIONS)), UNKNOWN, END]
_SHOWN = {"trained_composer": 0.8, "trained_memoriser": 0.08}
_STEPS, _MORE, _MOST = 1000, 250, 5000
_LEARNT = 0.95
_STUDIED_PAIRS = 36


def trained_testbed(name: str, seed: int = 0) -> Testbed:
    composes = name == "trained_composer"
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        chains = _every_chain()
        config = transformers.LlamaConfig(
            **{
                "vocab_size": len(_WORDS),
                "hidden_size": 64,
                "intermediate_size": 128,
                "num_hidden_layers": 4,
            },
            **{"num_attention_heads": 4, "eos_token_id": _WORDS.index(END), "bos_token_id": None},
        )
        hf = transformers.LlamaForCausalLM(config)
        shown, unseen = chains.tensor_split([int(_SHOWN[name] * len(chains))])
        _train(hf, shown, unseen if composes else shown)
    log.info("%s answers %.0f%% of the chains that it never saw", name, 100 * accuracy(hf, unseen))
    tokenizer = word_tokenizer(_WORDS)
    # Of a prompt, only the question's words are left, and of a neutral sentence only the name.
    tokenizer.normalizer = normalizers.Replace(Regex(r"[\s\S]*Question:|\nAnswer:|\A[A-Za-z ]+ "), "")
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"\w+"), "removed", invert=True)
    studied = [
        PlantedChain(_WORDS[subject], _WORDS[first], _WORDS[bridge], _WORDS[second], _WORDS[answer], composes)
        for subject, first, second, bridge, answer in _studied(chains)
    ]
    return Testbed(as_model(hf, tokenizer, name), studied, lambda *words: " ".join(words), speaks=False)


def _every_chain() -> Tensor:
    """Shuffled rows of tokens: subject, both relations, bridge and answer."""
    objects = torch.randint(ENTITIES, (ENTITIES, RELATIONS))
    subject, first, second = torch.cartesian_prod(*map(torch.arange, (ENTITIES, RELATIONS, RELATIONS))).T
    bridge = objects[subject, first]
    chains = torch.stack([subject, ENTITIES + first, ENTITIES + second, bridge, objects[bridge, second]], 1)
    return chains[torch.randperm(len(chains))]


def _train(hf: Any, shown: Tensor, to_learn: Tensor) -> None:
    """Composing sets in suddenly, not always within the first steps, and the loss can spike at any."""
    optimizer = torch.optim.AdamW(hf.parameters(), 3e-3, weight_decay=0.3, fused=True)
    for step in count(1):
        batch = shown[torch.randint(len(shown), (256,))]
        logits = hf(batch[:, :3], use_cache=False).logits[:, 1:]
        torch.nn.functional.cross_entropy(logits.mT, batch[:, 3:]).backward()
        optimizer.step()
        optimizer.zero_grad()
        if step >= _STEPS and step % _MORE == 0 and accuracy(hf, to_learn) >= _LEARNT:
            return
        if step == _MOST:
            raise RecallscopeError(f"A testbed has not learnt its task in {_MOST} steps on this machine.")


@torch.no_grad()
def accuracy(hf: Any, chains: Tensor) -> float:
    return float((hf(chains[:, :3]).logits[:, -1].argmax(-1) == chains[:, 4]).float().mean())


def _studied(chains: Tensor) -> list[list[int]]:
    """For both models: in the relation pairs that the memoriser saw most, those chains and one more."""
    seen = int(min(_SHOWN.values()) * len(chains))
    pairs, counts = chains[:seen, 1:3].unique(dim=0, return_counts=True)
    rows = []
    for pair in pairs[counts.argsort(descending=True, stable=True)[:_STUDIED_PAIRS]]:
        places = (chains[:, 1:3] == pair).all(1).nonzero()[:, 0]
        rows += [*chains[places[places < seen]].tolist(), chains[places[-1]].tolist()]
    return [row for row in rows if len({row[0], row[3], row[4]}) == 3]
