"""The logit lens (§4.2 to 4.4), on any model."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from recallscope.commonsense.anchors import strange_phrases
from recallscope.commonsense.edits import swap
from recallscope.commonsense.passages import Anchors, Passage, Text, align, first_token
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.tables import STREAMS
from recallscope.commonsense.words import new_words
from recallscope.errors import RecallscopeError
from recallscope.keys import random_stream
from recallscope.methods.lens import lens
from recallscope.model.logits import chosen_logits
from recallscope.model.model import Model
from recallscope.model.patching import CleanRun, State, last_state, read

Groups = dict[str, list[int]]
RUNNERS_UP = 4  # with the model's own token, the top five of §4.6
_ATTRIBUTES = ("predicted", "general", "unrelated", "unrelated_general", "shuffled", "shuffled_general")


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


def control_words(row: Mapping[Any, Any], others: Sequence[Mapping[Any, Any]]) -> dict[str, list[str]]:
    """Other items' words for the stages, from rows of `ANCHORS`.

    The `shuffled` attributes are those of the first of `others` that did not give the `unrelated` ones.
    A test of A_g alone needs both without A_p, since a model writes commoner words.
    """
    general = {word for other in others for word in other["general"]}
    found = {"unrelated_general": [word for word in row["unrelated"] if word in general]}

    def unused(phrases: Sequence[str]) -> list[str]:
        return [word for word in strange_phrases(row, phrases) if word not in list(row["unrelated"])]

    for other in others:
        if shuffled := unused(other["general"]):
            predicted = unused(new_words([other["attribute"]], set())[:1])
            return found | {"shuffled": predicted + shuffled, "shuffled_general": shuffled}
    return found


def token_groups(
    model: Model, anchors: Anchors, passage: Passage, controls: Mapping[str, Sequence[str]] | None = None
) -> Groups:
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
    own = [predicted, *general]
    unrelated = firsts(anchors.unrelated, own)
    return {
        "predicted": [predicted],
        "general": general,
        "unrelated": unrelated,
        **{
            name: firsts(some, own + unrelated if name.startswith("shuffled") else own)
            for name, some in (controls or {}).items()
        },
        "right": [right] if tells else [],
        "wrong": [token for token in options if token != right] if tells else [],
        "rivals": [token for token in options if token != said],
    }


def passage_curves(
    model: Model, passage: Passage, reading: CleanRun, groups: Groups, positions: Sequence[str] | None = None
) -> list[dict[str, Any]]:
    places = passage.lens_positions()
    return [
        row
        for name in positions or places
        if name != "connective" or name in places
        for row in _curves(model, name, reading.at(places[name]), STREAMS, groups)
    ]


def broadcast_control(
    few_shot: FewShot, anchors: Anchors, reading: CleanRun, groups: Groups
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
    model: Model, passage: Passage, reading: CleanRun, groups: Groups, ordinary: int, seed: int
) -> list[dict[str, Any]]:
    """The rows of `MARGINS`. A difference of log-probabilities is one of logits, and needs no softmax."""

    def over_runners_up(*indices: int) -> list[tuple[int, list[int]]]:
        logits = {index: model.unembed(reading.at(index - 1)["residual"][-1]) for index in indices}
        leaders = {index: each.topk(1 + RUNNERS_UP).indices.tolist() for index, each in logits.items()}
        # Another token leads where the text splits into other tokens than the model wrote.
        return [(index, top) for index, top in leaders.items() if top[0] == passage.tokens[index]]

    random = random_stream(seed, "ordinary tokens", passage.tokens)
    placebo = random.permutation(passage.function_words)[:1].tolist()
    others = [index for index in passage.plain_words if index not in placebo]
    contests = {
        "function_word": over_runners_up(*placebo),
        "ordinary": over_runners_up(*random.permutation(others)[:ordinary].tolist()),
    }
    for anchor, rivals in (("attribute", groups["general"]), ("response", groups["rivals"])):
        index = passage.predicting(anchor) + 1
        contests[anchor] = [(index, [passage.tokens[index], *rivals])] if rivals else []
        contests[f"{anchor}_runners_up"] = over_runners_up(index)
    rows = []
    for name, entries in contests.items():
        for stream in STREAMS[1:] if entries else ():
            each = torch.stack(
                [chosen_logits(model, reading.at(index - 1)[stream], tokens) for index, tokens in entries]
            )
            margin = (each[..., 0] - each[..., 1:].mean(-1)).mean(0)
            rows.append({"position": name, "stream": stream, "margin": margin.tolist()})
    return rows


def _curves(
    model: Model, position: str, state: State, streams: Sequence[str], groups: Groups
) -> list[dict[str, Any]]:
    wanted = ("right", "wrong") if position in ("connective", "response") else _ATTRIBUTES
    names = [name for name in wanted if name in groups]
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
