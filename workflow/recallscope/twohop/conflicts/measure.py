"""One sentence before the question: a false hop, the true one, an empty one, or an unrelated fact (§7)."""

from collections.abc import Iterator
from typing import NamedTuple

from recallscope.bundle import prompts
from recallscope.model.model import Model
from recallscope.tables.schema import Row, Rows
from recallscope.twohop.asking import Ask, Asker
from recallscope.twohop.columns import UNUSABLE
from recallscope.twohop.scores.kn_score import watched_sets
from recallscope.twohop.scores.measure import chain_scores, graded
from recallscope.twohop.study import Chain, Study


class Context(NamedTuple):
    name: str
    sentence: str = ""
    suggests: tuple[str, ...] = ()
    """The names that a model which believes the sentence would give."""


def measure_conflicts(asker: Asker, study: Study, seed: int) -> tuple[Rows, Rows]:
    """The rows of `CONTEXT_ANSWERS` and `CONTEXT_SCORES`."""
    cases = [
        (chain, context)
        for chain in study.chains
        for context in contexts(asker.model, chain, study, seed, asker.wording)
    ]
    asks = [
        Ask(chain.question, c.sentence, watch=tuple(watched_sets(chain.sets).values())) for chain, c in cases
    ]
    answers: Rows = []
    scores: Rows = []
    replies = asker.ask(asks, "questions with a context")
    for (chain, context), ask, reply in zip(cases, asks, replies, strict=True):
        name = asker.run_columns(chain.chain_id) | {"context": context.name}
        grade = graded(reply, ask, chain, study)
        takes_up = study.grader.is_right(context.sentence, reply.answer, context.suggests)
        kinds = {"memory": grade["right"], "context": takes_up, **{key: grade[key] for key in UNUSABLE}}
        follows = next((kind for kind, holds in kinds.items() if holds), "other")
        answers.append({**name, **grade, "sentence": context.sentence, "follows": follows})
        rows = chain_scores(asker, chain, ask, reply)
        scores += [name | row for row in rows if "=" not in row["neurons"]]
    return answers, scores


def contexts(
    model: Model, chain: Chain, study: Study, seed: int, wording: Row | None = None
) -> Iterator[Context]:
    """A conflict is left out, with its two controls, when the data set has no false object to offer."""
    yield Context("none")
    for other in study.draw_unrelated(chain, 1, seed, "distraction", chain.chain_id):
        yield Context("distraction", other.sentence(), other.answers)
    for hop, fact in chain.hops.items():
        lot = seed, "conflict", chain.chain_id, hop
        rivals = (
            study.draw_leading_elsewhere(chain, 1, *lot)
            if hop == 1
            else study.draw_rivals(chain, fact, 1, *lot)
        )
        for rival in rivals:
            second = study.onward(chain, rival) if hop == 1 else None
            false = fact.sentence(rival.object)
            yield Context(f"conflict{hop}", false, rival.answers + (second.answers if second else ()))
            yield Context(f"true{hop}", fact.sentence())
            yield Context(f"neutral{hop}", neutral_sentence(model, fact.subject, false, wording))


def neutral_sentence(model: Model, name: str, like: str, wording: Row | None = None) -> str:
    parts, length = (wording or prompts("twohop"))["neutral"], len(model.encode(like))
    sentences = [
        f"{start.format(name=name)}{end}." for end in parts["endings"] for start in parts["openings"]
    ]
    return min(sentences, key=lambda sentence: abs(len(model.encode(sentence)) - length))
