"""A four-layer Llama whose weights are set by hand. It composes some subjects' answers and looks up the rest.

0. Attention copies the question's subject and relations to every later token.
1. One neuron for each subject writes its bridge. For a memorised subject, another writes the answer.
2. Attention fetches the answer from the subject's token, and the bridge too unless the text names one.
3. At the last token, one neuron for each fact maps the fetched bridge to its answer. A memorised subject
   silences these, so its bridge is computed and never used.

Every version gives the same logits. As in real models, a bridge's code holds some of its answers' codes, many
bridges share an answer, and an answer is read in another form than it is said.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise, product
from typing import Any

import torch
import transformers
from tokenizers import pre_tokenizers
from torch import Tensor

from recallscope.twohop.calibration.testbed import (
    END,
    UNKNOWN,
    PlantedChain,
    Testbed,
    as_model,
    word_tokenizer,
)

FIRST, SECOND = "landof", ("seatof", "tongueof", "coinof")
RELATED = ("seatof", "tongueof")
LANDS = [f"land{n}" for n in range(24)]
TOWNS = [f"town{n}" for n in range(3 * len(LANDS))]
_ANSWERS_OF = {"seatof": 24, "tongueof": 6, "coinof": 6}
ANSWERS = [f"{relation[:-2]}{n}" for relation, count in _ANSWERS_OF.items() for n in range(count)]
_WORDS = [UNKNOWN, END, ":", "nobody", FIRST, *SECOND, *TOWNS, *LANDS, *ANSWERS]
# In two-hop questions, each land's third town has a faint bridge, none, or one that leads nowhere.
_FAULTS = ("faint", "absent", "faint", "stalled")
_RECALL = {"faint": 0.25, "absent": 0.0}

_PARTS = {
    "constant": 1,
    "colon": 1,
    "entity": 1,
    "is_land": 1,
    "relation": 4,
    "copied_relation": 4,
    "town": 72,
}
_PARTS |= {"copied_town": 72, "land": 24, "fetched_land": 24, "answer": 36, "spelling": 36}
_AT = dict(zip(_PARTS, (range(*ends) for ends in pairwise([0, *accumulate(_PARTS.values())])), strict=True))
_WIDTH, _HEAD, _LARGE = 276, 72, 1000.0
_RELATEDNESS, _GATE = 0.3, 4


def handmade_testbed(name: str) -> Testbed:
    chains = [_chain(name, town) for town in range(len(TOWNS))]
    config = transformers.LlamaConfig(
        **{"vocab_size": len(_WORDS), "hidden_size": _WIDTH, "intermediate_size": 4 * len(TOWNS)},
        **{"num_hidden_layers": 4, "num_attention_heads": 3, "head_dim": _HEAD, "hidden_act": "relu"},
        **{"mlp_bias": True, "eos_token_id": _WORDS.index(END), "bos_token_id": None},
        rope_parameters={"rope_type": "default", "rope_theta": 1e9},
    )
    hf = transformers.LlamaForCausalLM(config).requires_grad_(False)
    for path, parameter in hf.named_parameters():
        # A large constant fixes every norm's scale, and these weights undo it. Each gate then acts alone.
        parameter.fill_(_LARGE / _WIDTH**0.5 if "norm" in path else path.endswith("up_proj.bias"))
    _set_vocabulary(hf.model.embed_tokens.weight, hf.lm_head.weight)
    _set_attention(hf.model.layers)
    _set_first_hop(hf.model.layers[1].mlp, chains)
    _set_second_hop(hf.model.layers[3].mlp, chains)
    tokenizer = word_tokenizer(_WORDS)
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    return Testbed(as_model(hf, tokenizer, name), chains, _wording, speaks=True)


def _wording(subject: str, *relations: str) -> str:
    return f"What is {' '.join(reversed(relations))} {subject}?"


def _answer(land: int, relation: str) -> str:
    # The two relations with few answers group the lands differently.
    return f"{relation[:-2]}{(land // 4 if relation == 'coinof' else land) % _ANSWERS_OF[relation]}"


def _chain(testbed: str, town: int) -> PlantedChain:
    land, place = divmod(town, 3)
    relation = SECOND[(land // 2 + place) % 3]
    composed = {"composer": True, "memoriser": False, "mixture": (land // 4 + place) % 2 == 0}[testbed]
    fault = _FAULTS[land % 4] if place == 2 else None
    return PlantedChain(TOWNS[town], FIRST, LANDS[land], relation, _answer(land, relation), composed, fault)


def _code(part: str, index: int = 0) -> Tensor:
    return torch.eye(1, _WIDTH)[0].roll(_AT[part][index])


def _answer_code(land: int, relation: str) -> Tensor:
    return _code("answer", ANSWERS.index(_answer(land, relation)))


def _land_code(land: int) -> Tensor:
    return _code("land", land) + _RELATEDNESS * sum(_answer_code(land, relation) for relation in RELATED)


def _set_vocabulary(embedding: Tensor, unembedding: Tensor) -> None:
    read = {":": _code("colon"), "nobody": _code("entity")}
    read |= {word: _code("relation", n) for n, word in enumerate([FIRST, *SECOND])}
    names = {town: _code("town", n) for n, town in enumerate(TOWNS)}
    names |= {land: _land_code(n) + _code("is_land") for n, land in enumerate(LANDS)}
    names |= {answer: _code("spelling", n) + _code("answer", n) / 2 for n, answer in enumerate(ANSWERS)}
    read |= {name: code + _code("entity") for name, code in names.items()}
    said = {END: 6 * _code("entity"), "nobody": 0.7 * _code("colon")}
    for part, words in (("land", LANDS), ("answer", ANSWERS)):
        said |= {word: _code(part, n) for n, word in enumerate(words)}
    for index, word in enumerate(_WORDS):
        embedding[index] = _LARGE * _code("constant") + read.get(word, 0)
        unembedding[index] = 10 * said.get(word, 0)


def _set_attention(layers: Any) -> None:
    relation, copied = _AT["relation"], _AT["copied_relation"]
    # The marks of the token that a head attends to, what it reads there, and where it writes that.
    heads: dict[tuple[int, int], tuple[Sequence[int], range, range]] = {
        (0, 0): (_AT["town"], _AT["town"], _AT["copied_town"]),
        (0, 1): (relation[:1], relation[:1], copied[:1]),
        (0, 2): (relation[1:], relation[1:], copied[1:]),
        (2, 0): ([*_AT["entity"], *_AT["is_land"]], _AT["land"], _AT["fetched_land"]),
        (2, 1): (_AT["town"], _AT["answer"], _AT["answer"]),
    }
    for (layer, head), (mark, source, target) in heads.items():
        attention, start = layers[layer].self_attn, head * _HEAD
        slowest = start + _HEAD // 2 - 1  # of the rotary dimensions, so that positions do not matter
        attention.k_proj.weight[slowest, mark] = 20
        # The answer is fetched only where it is asked for.
        attention.q_proj.weight[slowest] = 20 * (
            _code("colon") if source == target else _code("constant") / _LARGE
        )
        own = range(start, start + len(source))
        attention.v_proj.weight[own, source] = attention.o_proj.weight[target, own] = 1


def _set_neuron(mlp: Any, index: int, reads: Tensor, needs: list[Tensor], writes: Tensor) -> None:
    """Its value is what it reads, as long as every flag that it needs is there."""
    mlp.gate_proj.weight[index] = reads + _GATE * sum(needs)
    mlp.gate_proj.bias[index] = -_GATE * len(needs)
    mlp.down_proj.weight[:, index] = writes


def _set_first_hop(mlp: Any, chains: list[PlantedChain]) -> None:
    first, *second = (_code("copied_relation", n) for n in range(4))
    for town, chain in enumerate(chains):
        land, recall, name = town // 3, _RECALL.get(chain.fault or "", 1), _code("copied_town", town)
        damping = (1 - recall) * sum(second) + _code("is_land")
        _set_neuron(mlp, 4 * town, name - damping, [first], _land_code(land))
        for n, relation in enumerate(() if chain.composed or chain.fault == "stalled" else SECOND):
            needs = [first, second[n], _code("entity")]
            _set_neuron(mlp, 4 * town + 1 + n, name, needs, 2 * recall * _answer_code(land, relation))


def _set_second_hop(mlp: Any, chains: list[PlantedChain]) -> None:
    silencing = [n for n, chain in enumerate(chains) if not chain.composed or chain.fault == "stalled"]
    silence = _GATE * sum(_code("copied_town", town) for town in silencing)
    for index, (land, n) in enumerate(product(range(len(LANDS)), range(len(SECOND)))):
        needs = [_code("copied_relation", 1 + n), _code("colon")]
        _set_neuron(
            mlp, index, _code("fetched_land", land) - silence, needs, 2 * _answer_code(land, SECOND[n])
        )
