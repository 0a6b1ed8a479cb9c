"""The logit lens (§4.2 to 4.4), on any model."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from recallscope.commonsense.edits import swap
from recallscope.commonsense.passages import Anchors, Passage, Text, align, first_token
from recallscope.commonsense.prompts import FewShot
from recallscope.errors import RecallscopeError
from recallscope.keys import random_stream
from recallscope.methods.lens import lens
from recallscope.model.model import Model
from recallscope.model.patching import Reading, State, chosen_logits, last_state, read

STREAMS = ("residual", "attention", "mlp")  # the stored names of resid_post, attn_out and mlp_out
Groups = dict[str, list[int]]


def item_lens(
    few_shot: FewShot, row: Mapping[Any, Any], positions: Sequence[str] | None = None
) -> list[dict[str, Any]]:
    """The curves for a row of `ANCHORS`, whichever model wrote its reply.

    They are rows of `LENS_CURVES`, without `model`, `dataset`, `item_id` and `half`.
    """
    anchors = Anchors.of(row)
    passage = align(few_shot, anchors)
    if isinstance(passage, str):
        raise RecallscopeError(f"The item {anchors.item_id} cannot be read: {passage}.")
    reading = read(few_shot.model, passage.tokens[:-1], passage.start - 1, few_shot.prefix)
    return passage_curves(
        few_shot.model, passage, reading, token_groups(few_shot.model, anchors, passage), positions
    )


def token_groups(model: Model, anchors: Anchors, passage: Passage) -> Groups:
    """The first tokens of the words that the lens looks for. No token is on both sides of a comparison."""

    def firsts(words: Sequence[str], taken: list[int]) -> list[int]:
        # A number's first token is a bare digit in most vocabularies.
        tokens = (first_token(model, word) for word in words if not word[0].isdigit())
        return [token for token in dict.fromkeys(tokens) if token not in taken]

    predicted, said = passage.tokens[passage.attribute], passage.tokens[passage.response]
    general = firsts(anchors.general, [predicted])
    spelt = {option: first_token(model, option) for option in anchors.options}
    spelt[anchors.options[anchors.chosen]] = said
    options, right = list(dict.fromkeys(spelt.values())), spelt[anchors.options[anchors.right]]
    # "look around" and "look nowhere" begin alike, so that token tells neither right nor wrong.
    tells = list(spelt.values()).count(right) == 1
    return {
        "predicted": [predicted],
        "general": general,
        "unrelated": firsts(anchors.unrelated, [predicted, *general]),
        "right": [right] if tells else [],
        "wrong": [token for token in options if token != right] if tells else [],
        "rivals": [token for token in options if token != said],
    }


def passage_curves(
    model: Model, passage: Passage, reading: Reading, groups: Groups, positions: Sequence[str] | None = None
) -> list[dict[str, Any]]:
    places = passage.lens_positions()
    return [
        row
        for name in positions or places
        for row in _curves(model, name, reading.at(places[name]), STREAMS, groups)
    ]


def broadcast_control(
    few_shot: FewShot, anchors: Anchors, reading: Reading, groups: Groups
) -> list[dict[str, Any]]:
    """The same tokens at the end of the same question about another concept, whatever that one predicts."""
    if anchors.other_concept is None:
        return []
    question = swap(anchors.question[: anchors.question_end], anchors.concept, anchors.other_concept)
    text = Text.of(few_shot, question + anchors.question[anchors.question_end :])
    end = text.in_question((0, len(question)))[-1]
    state = last_state(few_shot.model, text.tokens[: end + 1], reading.prefix)
    return _curves(few_shot.model, "other_question_end", state, ["residual"], groups)


@torch.no_grad()
def margins(
    model: Model, passage: Passage, reading: Reading, groups: Groups, ordinary: int, seed: int
) -> list[dict[str, Any]]:
    """The rows of `MARGINS`. A difference of log-probabilities is one of logits, and needs no softmax."""
    plain = [index - 1 for index, role in enumerate(passage.roles) if role == "rationale"]
    drawn = random_stream(seed, "ordinary tokens", passage.tokens).permutation(plain)[:ordinary].tolist()
    contests: dict[str, list[tuple[int, list[int]]]] = {"ordinary": []}
    if drawn:
        logits = model.unembed(torch.stack([reading.at(position)["resid_post"][-1] for position in drawn]))
        leaders = logits.topk(1 + max(len(groups["general"]), 1)).indices.tolist()
        contests["ordinary"] = list(zip(drawn, leaders, strict=True))
    for anchor, rivals in (("attribute", groups["general"]), ("response", groups["rivals"])):
        position = passage.predicting(anchor)
        contests[anchor] = [(position, [passage.tokens[position + 1], *rivals])] if rivals else []
    rows = []
    for name, entries in contests.items():
        for stream in STREAMS[1:] if entries else ():
            each = torch.stack(
                [chosen_logits(model, reading.at(at)[stream], tokens) for at, tokens in entries]
            )
            margin = (each[..., 0] - each[..., 1:].mean(-1)).mean(0)
            rows.append({"position": name, "stream": stream, "margin": margin.tolist()})
    return rows


def _curves(
    model: Model, position: str, state: State, streams: Sequence[str], groups: Groups
) -> list[dict[str, Any]]:
    names = ("right", "wrong") if position == "response" else ("predicted", "general", "unrelated")
    tokens = [token for name in names for token in groups[name]]
    if not tokens:
        return []
    values = lens(model, torch.stack([state[stream] for stream in streams]), tokens)
    return [
        {"position": position, "stream": stream, "tokens": name, "count": len(groups[name])}
        | {"probability": logs.exp().mean(-1).tolist(), "log_probability": logs.mean(-1).tolist()}
        for name, part in zip(names, values.split([len(groups[name]) for name in names], -1), strict=True)
        for stream, logs in zip(streams, part, strict=True)
        if groups[name]
    ]
