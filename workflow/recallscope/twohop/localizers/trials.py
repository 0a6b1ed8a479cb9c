"""What editing a fact's top neurons does to that fact, to its two-hop question and to other facts."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from recallscope.methods.selection import Neuron
from recallscope.twohop.asking import Answered, Ask, Asker
from recallscope.twohop.grader import Grader
from recallscope.twohop.localizers.neighbours import Neighbours
from recallscope.twohop.neurons.selection import pairs


class Posed(NamedTuple):
    asked: str
    question: str
    answers: Sequence[str]
    bridge: Sequence[str] = ()
    action: str = "suppress"


class Examiner:
    """`held_back` has, for each fact that the model knows, a question that it answers rightly."""

    def __init__(
        self,
        asker: Asker,
        grader: Grader,
        neighbours: Neighbours,
        held_back: dict[str, str],
        cohort: pd.DataFrame,
    ) -> None:
        self._asker, self._grader, self._neighbours, self._held_back = asker, grader, neighbours, held_back
        self._chains: dict[str, Posed] = {}
        """For each fact, the cohort's first two-hop question that needs it."""
        for chain in cohort.itertuples():
            first, second = (neighbours.facts[fact_id] for fact_id in (chain.fact1_id, chain.fact2_id))
            for hop, fact in [("hop1", first), ("hop2", second)]:
                self._chains.setdefault(
                    fact.fact_id, Posed(hop, chain.question, second.answers, first.answers)
                )

    def trials(
        self,
        rankings: pd.DataFrame,
        matches: pd.DataFrame,
        sizes: Sequence[int],
        factor: float,
        matched_sizes: Sequence[int] | None = None,
    ) -> Iterator[dict[str, Any]]:
        """The rows of `LOCALIZER_TRIALS`. By default matched neurons are edited at every size."""
        nearest = {(r.fact_id, r.layer, r.neuron): r.matches[:1] for r in matches.itertuples()}
        cases = []
        for row, chain in zip(rankings.itertuples(), self._two_hop(rankings.fact_id), strict=True):
            fact = self._neighbours.facts[row.fact_id]
            own = [Posed("held_out", row.baseline_question, fact.answers), chain]
            others = [
                Posed(kind, self._held_back[other.fact_id], other.answers)
                for kind, other in self._neighbours.bystanders(fact).items()
            ]
            for size in sizes:
                top = pairs(row)[:size]
                matched = [(at[0], int(match)) for at in top for match in nearest[row.fact_id, *at]]
                controls = own if matched_sizes is None or size in matched_sizes else []
                for kind, neurons, questions in [("own", top, own + others), ("matched", matched, controls)]:
                    name = {key: getattr(row, key) for key in ("model", "localizer", "fact_id")}
                    name |= {"size": size, "neurons": kind, "count": len(neurons)}
                    cases += [(name, each, _edited(each, neurons, factor)) for each in questions]
        replies = self._asker.ask([ask for _, _, ask in cases], "edited replies")
        for (name, posed, _), reply in zip(cases, replies, strict=True):
            asked = {"asked": posed.asked, "question": posed.question, "action": posed.action}
            yield name | asked | {"reply": reply.answer.strip()} | reply.graded(self._is_right(posed, reply))

    def _two_hop(self, fact_ids: Sequence[str]) -> list[Posed]:
        chains = [self._chains[fact_id] for fact_id in fact_ids]
        replies = self._asker.ask([Ask(chain.question) for chain in chains], "two-hop questions")
        return [
            chain if self._is_right(chain, reply) else chain._replace(action="enhance")
            for chain, reply in zip(chains, replies, strict=True)
        ]

    def _is_right(self, posed: Posed, reply: Answered) -> bool:
        return self._grader.is_right(posed.question, reply.answer, posed.answers, posed.bridge)


def _edited(posed: Posed, neurons: Sequence[Neuron], factor: float) -> Ask:
    return Ask(posed.question, edited=tuple(sorted(neurons)), factor=factor * (posed.action == "enhance"))
