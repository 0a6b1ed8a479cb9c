"""The null of the KN score: a chain's neurons, read on the same question about another subject."""

from collections.abc import Iterator, Sequence
from typing import Any

from recallscope.bundle import prompts
from recallscope.keys import random_stream
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.scores.kn_score import score_rows, watched_sets
from recallscope.twohop.study import Chain, Study


def measure_nulls(asker: Asker, study: Study, count: int, seed: int) -> Iterator[dict[str, Any]]:
    """The rows of `NULL_SCORES`. A question that does not spell out its subject has none."""
    cases = []
    for chain in study.chains:
        watched = {key: neurons for key, neurons in watched_sets(chain.sets).items() if "=" not in key[1]}
        if watched and (span := chain.first.subject_span(chain.question)):
            for draw, subject in enumerate(
                other_subjects(chain, study, count, seed, asker.wording["invented"])
            ):
                question = chain.question[: span[0]] + subject + chain.question[span[1] :]
                ask = Ask(question, watch=tuple(watched.values()))
                cases.append((chain, watched, {"draw": draw, "subject": subject}, span[0], ask))
    replies = asker.ask([case[-1] for case in cases], "questions about another subject")
    for (chain, watched, null, start, ask), reply in zip(cases, replies, strict=True):
        name = asker.run_columns(chain.chain_id)
        names, strict = (chain.first.answers, chain.second.answers), asker.question_positions(ask, start)
        yield from (name | null | row for row in score_rows(asker.model, reply, watched, *names, strict))


def other_subjects(chain: Chain, study: Study, count: int, seed: int, names: Sequence[str] = ()) -> list[str]:
    """An invented name, then subjects of the same relation that lead to another bridge and answer.

    More invented names fill in where the data set has too few.
    """
    invented = (
        random_stream(seed, "null", chain.chain_id)
        .permutation(names or prompts("twohop")["invented"])
        .tolist()
    )
    others = study.draw_leading_elsewhere(chain, count - 1, seed, "null", chain.chain_id)
    return [invented[0], *(fact.spoken_subject for fact in others), *invented[1:]][:count]
