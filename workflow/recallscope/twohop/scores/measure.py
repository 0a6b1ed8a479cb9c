"""Asking each chain's questions of the unedited model, and reading its neurons while it replies."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import torch

from recallscope.model.traces import capture
from recallscope.tables.schema import Rows
from recallscope.twohop.asking import Answered, Ask, Asker
from recallscope.twohop.fact_pool import Fact
from recallscope.twohop.scores.kn_score import score_rows, watched_sets
from recallscope.twohop.study import Chain, Study

_MAPPED_CHAINS, _MAP_COLUMNS = 4, 128


class Measured(NamedTuple):
    answers: Rows
    scores: Rows
    activity: Rows


def graded(reply: Answered, ask: Ask, asked: Chain | Fact, study: Study) -> dict[str, Any]:
    """The columns that describe a reply."""
    names = (asked.second.answers, asked.first.answers) if isinstance(asked, Chain) else (asked.answers, ())
    right = study.grader.is_right(ask.question, reply.answer, *names)
    return {"reasoning": reply.reasoning, "reply": reply.answer.strip(), **reply.graded(right)}


def chain_scores(asker: Asker, chain: Chain, ask: Ask, reply: Answered) -> Iterator[dict[str, Any]]:
    names, strict = (chain.first.answers, chain.second.answers), _from_subject(asker, ask, chain.first)
    return score_rows(asker.model, reply, watched_sets(chain.sets), *names, strict)


def _from_subject(asker: Asker, ask: Ask, fact: Fact) -> slice:
    """The strict score's positions. Where the question has another name for the subject, all of it counts."""
    start, _ = fact.subject_span(ask.question) or (0, 0)
    return asker.question_positions(ask, start)


def measure_chains(asker: Asker, study: Study, mapped: int = _MAPPED_CHAINS) -> Measured:
    """The rows of `ANSWERS`, `SCORES` and `ACTIVITY`."""
    model, result = asker.model, Measured([], [], [])
    asks = [Ask(chain.question, watch=tuple(watched_sets(chain.sets).values())) for chain in study.chains]
    for chain, ask, reply in zip(study.chains, asks, asker.ask(asks, "two-hop questions"), strict=True):
        name = asker.run_columns(chain.chain_id)
        watched, request = watched_sets(chain.sets), asker.request(ask)
        gates = (
            {}
            if reply.activations is None
            else dict(zip(watched, reply.activations[0].T.tolist(), strict=True))
        )
        result.answers.append(
            name
            | graded(reply, ask, chain, study)
            | {f"hop{hop}_gate": gates.get((hop, "own"), []) for hop in chain.hops}
            | {"lead_tokens": reply.tokens[: reply.answer_start]}
            | {"tokens": model.token_texts([*request.tokens[request.watch_start - 1 :], *reply.tokens])[1:]}
        )
        result.scores.extend(name | row for row in chain_scores(asker, chain, ask, reply))
        if chain.rank < mapped:
            result.activity.extend(name | row for row in _activity(asker, chain, ask, reply))
    return result


def measure_baselines(asker: Asker, study: Study, mapped: int = _MAPPED_CHAINS) -> Measured:
    """The rows of `GUESSES`, `BASELINES` and `BASELINE_ACTIVITY`. The asker's prompting is `no_cot`."""
    model, result = asker.model, Measured([], [], [])
    hops = [(chain, hop) for chain in study.chains for hop in chain.hops]
    asks = [
        Ask(
            study.located[chain.hops[hop].fact_id].baseline_question,
            watch=tuple(watched_sets(chain.sets, [hop]).values()),
        )
        for chain, hop in hops
    ]
    for (chain, hop), ask, reply in zip(hops, asks, asker.ask(asks, "held-back questions"), strict=True):
        name = {"model": model.name, "chain_id": chain.chain_id}
        fact, watched = chain.hops[hop], watched_sets(chain.sets, [hop])
        scores = score_rows(model, reply, watched, (), fact.answers, _from_subject(asker, ask, fact))
        result.scores.extend(name | row for row in scores)
        if hop == 2 and chain.rank < mapped:
            maps = _activity(asker, chain, ask, reply)
            result.activity.extend(name | {"prompting": "single_hop"} | row for row in maps)
    guesses = [(chain, *guess) for chain in study.chains for guess in chain.guesses.items()]
    replies = asker.ask([Ask(question) for _, _, question in guesses], "questions without the first hop")
    for (chain, asked, question), reply in zip(guesses, replies, strict=True):
        name = {"model": model.name, "chain_id": chain.chain_id, "asked": asked, "question": question}
        right = graded(reply, Ask(question), chain, study)["right"]
        result.answers.append(name | {"reply": reply.answer.strip()} | reply.graded(right))
    return result


def _activity(asker: Asker, chain: Chain, ask: Ask, reply: Answered) -> Iterator[dict[str, Any]]:
    request = asker.request(ask)
    tokens = [*request.tokens, *reply.tokens]
    (seen,) = capture(
        asker.model, [tokens], [range(request.watch_start, len(tokens))], ["gate"], prefix=asker.prefix
    )
    peaks = seen["gate"].float().amax(1)
    grouped = torch.nn.functional.adaptive_max_pool1d(peaks, min(_MAP_COLUMNS, peaks.shape[1]))
    for layer, values in enumerate(grouped.tolist()):
        yield {"rank": chain.rank, "layer": layer, "peaks": values}
