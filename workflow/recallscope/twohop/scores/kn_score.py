"""The KN score of a reply (Eq. 3 to 5), under each rule for which positions count."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from recallscope.methods.selection import Neuron
from recallscope.model.model import Model
from recallscope.twohop.asking import Answered
from recallscope.twohop.matching import mention_spans
from recallscope.twohop.neurons.sets import ChainSets

Watched = dict[tuple[int, str], tuple[Neuron, ...]]
"""(hop, kind of set) to its neurons."""


def watched_sets(sets: ChainSets, hops: Sequence[int] = (1, 2)) -> Watched:
    return {
        (hop, kind): neurons
        for hop in hops
        for (target, kind, draw), neurons in sets.items()
        if target == f"hop{hop}" and draw == 0
    }


def score_rows(
    model: Model,
    reply: Answered,
    watched: Watched,
    bridge: Sequence[str],
    answer: Sequence[str],
    strict: slice | None = None,
) -> Iterator[dict[str, Any]]:
    """A row for each watched set and each definition of a neuron. `bridge` and `answer` are their names.

    `strict` holds the strict score's positions; by default, all of the prompt's but the last.
    """
    if reply.activations is None:
        return
    last_prompt = reply.activations.shape[1] - len(reply.tokens) - 1
    to_answer = [last_prompt + index for index in naming_tokens(model, reply.tokens, answer)]
    to_bridge = [last_prompt + index for index in naming_tokens(model, reply.tokens, bridge)]
    for definition, values in zip(("gate", "product"), reply.activations, strict=True):
        for (hop, kind), series in zip(watched, values.T, strict=True):
            yield {
                "hop": hop,
                "neurons": kind,
                "neuron": definition,
                "max": series.max(),
                "strict": series[strict or slice(last_prompt)].max(),
                "before_answer": series[
                    : min(to_answer + to_bridge if hop == 1 else to_answer, default=None)
                ].max(),
                "last_prompt": series[last_prompt],
                "mean": series.mean(),
            }


def naming_tokens(model: Model, tokens: list[int], names: Sequence[str]) -> list[int]:
    """Which of the tokens spell one of the names. The prompt's last position predicts token 0."""
    spans = mention_spans(model.decode(tokens), names)
    ends = [len(model.decode(tokens[:count])) for count in range(len(tokens) + 1)] if spans else []
    # A token that only completes a character adds no length, so it counts as that character.
    return [
        index
        for index, (before, after) in enumerate(pairwise(ends))
        if any(min(before, after - 1) < end and start < after for start, end in spans)
    ]
