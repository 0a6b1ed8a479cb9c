"""The other facts that a fact is held against. Those that judge a localizer are never shown to it."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from recallscope.twohop.fact_pool import Fact, FactPool, facts_by_id

KINDS: dict[str, Callable[[Fact, Fact], bool]] = {
    "same_answer": lambda fact, other: (
        other.object_id == fact.object_id and other.subject_id != fact.subject_id
    ),
    "same_relation": lambda fact, other: (
        other.relation_id == fact.relation_id and not other.shares_an_entity(fact)
    ),
    "same_subject": lambda fact, other: (
        other.subject_id == fact.subject_id and not other.shares_an_answer(fact)
    ),
    "unrelated": lambda fact, other: (
        other.relation_id != fact.relation_id and not other.shares_an_entity(fact)
    ),
}


class Neighbours:
    """`facts` is the data set's whole table, and `known` its rows that the model knows."""

    def __init__(self, facts: pd.DataFrame, known: pd.DataFrame, seed: int) -> None:
        self.facts, self._seed = facts_by_id(facts), seed
        self._known = FactPool(self.facts[fact_id] for fact_id in sorted(known.fact_id))
        self._all = FactPool(self.facts.values())

    def bystanders(self, fact: Fact) -> dict[str, Fact]:
        """A known fact of each kind, where there is one. An edit of the fact's neurons should spare them."""
        return {
            kind: other
            for kind, suits in KINDS.items()
            for other in self._known.draw(partial(suits, fact), 1, self._seed, kind, fact.fact_id)
        }

    def rivals(self, fact: Fact, count: int) -> list[Fact]:
        """Facts of its relation, each with an object of its own. Failing that, unrelated ones.

        None has a bystander's subject or answer, which a localizer would learn to spare. Known ones come
        first, since only a fact that the model holds can be spared.
        """
        bystanders = self.bystanders(fact).values()
        objects: set[str] = set()

        def suits(other: Fact, kind: str) -> bool:
            if other.object_id in objects or not KINDS[kind](fact, other):
                return False
            if any(map(other.shares_an_entity, bystanders)):
                return False
            objects.add(other.object_id)
            return True

        for kind in ("same_relation", "unrelated"):
            drawn: list[Fact] = []
            for pool in (self._known, self._all):
                wanted = count - len(drawn)
                drawn += pool.draw(partial(suits, kind=kind), wanted, self._seed, "rival", fact.fact_id)
            if drawn:
                return drawn
        return []
