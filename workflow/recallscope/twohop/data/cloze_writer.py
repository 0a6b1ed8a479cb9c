"""The data set's questions again, as sentences to complete."""

from collections.abc import Callable, Iterator, Sequence

from recallscope.twohop.data.facts import CandidateChain, CandidateFact, Entity, Relation
from recallscope.twohop.data.wording import Wording, fill, spoken


class ClozeWriter:
    """`frames` each hold "{phrase}". They make up for relations with few `clozes`."""

    def __init__(self, wording: Callable[[Relation], Wording], frames: Sequence[str]) -> None:
        self._wording, self._frames = wording, frames

    def single_hop(self, fact: CandidateFact) -> Iterator[str]:
        return self._valid(fact.relation, spoken(fact.subject), fact.objects)

    def two_hop(self, chain: CandidateChain, subject: str) -> str | None:
        bridge = fill(self._wording(chain.first.relation).phrase, subject)
        return next(self._valid(chain.second.relation, bridge, chain.hidden), None)

    def direct(self, chain: CandidateChain) -> str | None:
        return next(self._valid(chain.second.relation, spoken(chain.first.subject), chain.hidden), None)

    def _valid(self, relation: Relation, subject: str, hidden: Sequence[Entity]) -> Iterator[str]:
        own = self._wording(relation)
        texts = [fill(template, subject) for template in (*own.clozes, own.stem)]
        texts += [
            fill(frame.replace("{phrase}", "{subject}"), fill(own.phrase, subject)) for frame in self._frames
        ]
        return (text for text in dict.fromkeys(texts) if not any(each.is_named_in(text) for each in hidden))
