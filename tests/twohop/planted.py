"""A GPT-2 built by hand, in which each fact lives in two known neurons, and a data set of those facts.

Layer 0's attention copies the question's entity and relations to the last position. Layer 1 maps a town to
its land, and layer 2 a land to its tongue. Each fact also has decoys, which fire as its neurons do and
write nothing.
"""

import pandas as pd
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers

from recallscope.twohop.data.tables import CHAINS, FACTS, QUESTIONS

TOWNS, LANDS, TONGUES = (
    [f"{kind}{i}" for i in range(n)] for kind, n in [("town", 6), ("land", 6), ("tongue", 3)]
)
HOLDS = {town: LANDS[i] for i, town in enumerate(TOWNS)} | {
    land: TONGUES[i % 3] for i, land in enumerate(LANDS)
}
WORDS = ["<unk>", "</s>", ":", "landof", "tongueof", *TOWNS, *LANDS, *TONGUES]
PLANTED = {name: [(1 + i // 6, 8 * (i % 6) + n) for n in (2, 5)] for i, name in enumerate(HOLDS)}
"""A fact's id is its subject."""

_WIDTH, _HEAD, _LARGE = 64, 16, 1000.0
_SPARE, _COLON, _ENTITY = 2, 3, 4
_RELATION, _COPIED_RELATION, _NAME, _COPIED_NAME, _SAID = 5, 7, 9, 21, 33


def save_planted_model(folder):
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="</s>").save_pretrained(folder)
    shape = {"n_embd": _WIDTH, "n_layer": 3, "n_head": 4, "n_inner": 48, "vocab_size": len(WORDS)}
    config = transformers.GPT2Config(
        **shape, activation_function="relu", tie_word_embeddings=False, bos_token_id=1, eos_token_id=1
    )
    hf = transformers.GPT2LMHeadModel(config).requires_grad_(False)
    for name, parameter in hf.named_parameters():
        # Two large constants fix every norm's scale, and these weights undo it.
        parameter.fill_(_LARGE * (2 / _WIDTH) ** 0.5 if "ln_" in name and "weight" in name else 0)
    _plant(hf.transformer, hf.lm_head.weight)
    for writes in [hf.transformer.wte, *(part.c_proj for b in hf.transformer.h for part in (b.attn, b.mlp))]:
        writes.weight[:, _SPARE] -= writes.weight.sum(1)  # so that the norms' centring changes nothing
    hf.save_pretrained(folder)
    return folder


def _plant(body, unembedding):
    embed, token = body.wte.weight, WORDS.index
    embed[:, 0], embed[:, 1] = _LARGE, -_LARGE
    embed[token(":"), _COLON] = embed[token("landof"), _RELATION] = embed[
        token("tongueof"), _RELATION + 1
    ] = 1
    unembedding[token("</s>"), 0] = 3 / _LARGE
    reads, writes = body.h[0].attn.c_attn, body.h[0].attn.c_proj
    copies = [
        (_ENTITY, _NAME, _COPIED_NAME, 12),
        *((_RELATION + i, _RELATION + i, _COPIED_RELATION + i, 1) for i in (0, 1)),
    ]
    for head, (mark, source, target, count) in enumerate(copies):
        reads.bias[head * _HEAD] = reads.weight[mark, _WIDTH + head * _HEAD] = 10
        for i in range(count):
            reads.weight[source + i, 2 * _WIDTH + head * _HEAD + i] = writes.weight[
                head * _HEAD + i, target + i
            ] = 1
    for i, (subject, object) in enumerate(HOLDS.items()):
        hop, said = i // 6, _SAID + [*LANDS, *TONGUES].index(object)
        embed[token(subject), [_ENTITY, _NAME + i]] = unembedding[token(object), said] = 1
        mlp, group = body.h[1 + hop].mlp, slice(8 * (i % 6), 8 * (i % 6) + 8)
        mlp.c_fc.weight[[_COLON, _COPIED_RELATION + hop, _COPIED_NAME + i], group] = 2
        mlp.c_fc.bias[group] = -5
        for _, neuron in PLANTED[subject]:
            mlp.c_proj.weight[neuron, said] = 5 * (1 + hop)
            if hop == 0:
                mlp.c_proj.weight[neuron, _COPIED_NAME + 6 + i] = 0.5


def planted_data():
    """chains, facts, questions"""
    relation = {name: "landof" if name in TOWNS else "tongueof" for name in HOLDS}
    facts = [
        {"fact_id": name, "answers": [object], "stem": f"The {relation[name]} {name} is"}
        | _with_ids(subject=name, relation=relation[name], object=object)
        for name, object in HOLDS.items()
    ]
    questions = [
        {
            "fact_id": name,
            "paraphrase": n,
            "question": f"{'so ' * n}{relation[name]} {name} ?",
            "author": "user",
        }
        for name in HOLDS
        for n in range(4)
    ]
    chains = [
        {"chain_id": town, "fact1_id": town, "fact2_id": land, "question": f"tongueof landof {town} ?"}
        | {"blank_question": "tongueof landof it ?", "direct_question": f"tongueof {town} ?"}
        | {"author": "user", "bridge_type": "land", "popularity": float(i)}
        | _with_ids(subject=town, relation1="landof", bridge=land, relation2="tongueof", answer=HOLDS[land])
        for i, (town, land) in enumerate(zip(TOWNS, LANDS, strict=True))
    ]
    return CHAINS.frame(chains), FACTS.frame(facts), QUESTIONS.frame(pd.DataFrame(questions))


def _with_ids(**labels):
    return labels | {f"{name}_id": label for name, label in labels.items()}
