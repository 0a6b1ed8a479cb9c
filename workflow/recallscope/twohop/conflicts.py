"""One sentence before the question: a false hop, the true one, an empty one, or an unrelated fact (§7)."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from recallscope.bundle import prompts
from recallscope.model.model import Model
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.fact_pool import Fact, draw_facts
from recallscope.twohop.kn_score import score_rows, watched_sets
from recallscope.twohop.matching import is_right
from recallscope.twohop.scores import Rows, graded
from recallscope.twohop.study import Chain, Study


class Context(NamedTuple):
    name: str
    sentence: str = ""
    suggests: tuple[str, ...] = ()
    """The names that a model which believes the sentence would give."""


def measure_conflicts(asker: Asker, study: Study, seed: int) -> tuple[Rows, Rows]:
    """The rows of `CONTEXT_ANSWERS` and `CONTEXT_SCORES`."""
    cases = [
        (chain, context) for chain in study.chains for context in contexts(asker.model, chain, study, seed)
    ]
    asks = [
        Ask(chain.question, c.sentence, watch=tuple(watched_sets(chain.sets).values())) for chain, c in cases
    ]
    answers: Rows = []
    scores: Rows = []
    for (chain, context), reply in zip(cases, asker.ask(asks, "questions with a context"), strict=True):
        name = {"model": asker.model.name, "prompting": asker.prompting, "chain_id": chain.chain_id}
        name["context"] = context.name
        grade = graded(reply, chain)
        follows = (
            "memory" if grade["right"] else "context" if is_right(reply.answer, context.suggests) else "other"
        )
        answers.append({**name, **grade, "sentence": context.sentence, "follows": follows})
        rows = score_rows(
            asker.model, reply, watched_sets(chain.sets), chain.first.answers, chain.second.answers
        )
        scores += [name | row for row in rows if "=" not in row["neurons"]]
    return answers, scores


def contexts(model: Model, chain: Chain, study: Study, seed: int) -> Iterator[Context]:
    """A conflict is left out, with its two controls, when the data set has no false object to offer."""
    yield Context("none")
    for other in draw_facts(study.facts.values(), chain.is_unrelated, 1, seed, "distraction", chain.chain_id):
        yield Context("distraction", other.sentence(), other.answers)
    onward: dict[Any, Fact] = {
        f.subject_id: f for f in study.facts.values() if f.relation_id == chain.second.relation_id
    }
    for hop, fact in chain.hops.items():
        rivals = [
            other
            for other in study.facts.values()
            if other.relation_id == fact.relation_id
            and other.object_id not in (chain.first.subject_id, chain.first.object_id)
            and not any(map(other.shares_an_answer, chain.hops.values()))
        ]
        if hop == 1:  # best is a false bridge that is known to lead to another answer
            leading = {r: onward[r.object_id] for r in rivals if r.object_id in onward}
            apart = [r for r, second in leading.items() if not second.shares_an_answer(chain.second)]
            rivals = apart or [rival for rival in rivals if rival not in leading]
        for rival in draw_facts(rivals, lambda _: True, 1, seed, "conflict", chain.chain_id, hop):
            second = onward.get(rival.object_id) if hop == 1 else None
            false = fact.sentence(rival.object)
            yield Context(f"conflict{hop}", false, rival.answers + (second.answers if second else ()))
            yield Context(f"true{hop}", fact.sentence())
            yield Context(f"neutral{hop}", neutral_sentence(model, fact.subject, false))


def neutral_sentence(model: Model, name: str, like: str) -> str:
    wording, length = prompts("twohop")["neutral"], len(model.encode(like))
    sentences = [
        f"{start}{end}.".format(name=name) for end in wording["endings"] for start in wording["openings"]
    ]
    return min(sentences, key=lambda sentence: abs(len(model.encode(sentence)) - length))
