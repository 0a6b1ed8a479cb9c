"""What every measurement of a cohort needs to look up."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from recallscope.keys import shard_of
from recallscope.twohop.fact_pool import Fact, FactPool, facts_by_id
from recallscope.twohop.grader import Grader
from recallscope.twohop.neurons.sets import ChainSets, sets_by_chain


@dataclass(frozen=True)
class Chain:
    chain_id: str
    rank: int
    question: str
    guesses: dict[str, str]
    """Questions that leave out the first hop, by name."""
    first: Fact
    second: Fact
    sets: ChainSets

    @property
    def hops(self) -> dict[int, Fact]:
        return {1: self.first, 2: self.second}

    def is_unrelated(self, fact: Fact) -> bool:
        hops = self.hops.values()
        return not any(fact.relation_id == hop.relation_id or fact.shares_an_entity(hop) for hop in hops)

    def is_rival(self, fact: Fact) -> bool:
        named = fact.object_id in (self.first.subject_id, self.first.object_id)
        return not named and not any(map(fact.shares_an_answer, self.hops.values()))


@dataclass(frozen=True)
class Study:
    chains: list[Chain]
    facts: dict[str, Fact]
    """All of the data set's."""
    located: dict[str, Any]
    """The `KNOWLEDGE_NEURONS` row of each of the cohort's facts."""
    grader: Grader

    @cached_property
    def _by_relation(self) -> dict[str, dict[str, Fact]]:
        index: dict[str, dict[str, Fact]] = {}
        for fact in self.facts.values():
            index.setdefault(fact.relation_id, {})[fact.subject_id] = fact
        return index

    def onward(self, chain: Chain, first: Fact) -> Fact | None:
        """The chain's second relation of another first hop's object, if the data set has it."""
        return self._by_relation[chain.second.relation_id].get(first.object_id)

    def draw_unrelated(self, chain: Chain, count: int, *lot: Any) -> list[Fact]:
        """`lot` is the seed and the purpose of the draw."""
        return self._pool("all", self.facts.values()).draw(chain.is_unrelated, count, *lot)

    def draw_unrelated_located(self, chain: Chain, count: int, *lot: Any) -> list[Fact]:
        """The same among the cohort's facts, which the model knows."""
        pool = self._pool("located", (self.facts[fact_id] for fact_id in self.located))
        return pool.draw(chain.is_unrelated, count, *lot)

    def draw_rivals(self, chain: Chain, fact: Fact, count: int, *lot: Any) -> list[Fact]:
        """Facts of one hop's relation whose objects are none of the chain's entities."""
        pool = self._pool((fact.relation_id,), self._by_relation[fact.relation_id].values())
        return pool.draw(chain.is_rival, count, *lot)

    def draw_leading_elsewhere(self, chain: Chain, count: int, *lot: Any) -> list[Fact]:
        """Rivals of hop 1 that are known to lead to another answer, or else those that may."""

        def pool(go_on: bool) -> FactPool:
            firsts = self._by_relation[chain.first.relation_id].values()
            chosen = (fact for fact in firsts if bool(self.onward(chain, fact)) == go_on)
            return self._pool((chain.first.relation_id, chain.second.relation_id, go_on), chosen)

        def ends_apart(fact: Fact) -> bool:
            second = self.onward(chain, fact)
            return second is not None and not second.shares_an_answer(chain.second) and chain.is_rival(fact)

        return pool(True).draw(ends_apart, count, *lot) or pool(False).draw(chain.is_rival, count, *lot)

    def _pool(self, key: Hashable, facts: Iterable[Fact]) -> FactPool:
        if key not in self._pools:
            self._pools[key] = FactPool(facts)
        return self._pools[key]

    @cached_property
    def _pools(self) -> dict[Hashable, FactPool]:
        return {}


def gather_study(
    cohort: pd.DataFrame,
    facts: pd.DataFrame,
    neurons: pd.DataFrame,
    sets: pd.DataFrame,
    shard: int = 0,
    shards: int = 1,
    grader: Grader | None = None,
) -> Study:
    own = [
        (rank, row) for rank, row in enumerate(cohort.itertuples()) if shard_of(row.chain_id, shards) == shard
    ]
    by_id = facts_by_id(facts)
    by_chain = sets_by_chain(sets[sets.chain_id.isin([row.chain_id for _, row in own])])
    chains = []
    for rank, row in own:
        guesses = {"blank": row.blank_question, "direct": row.direct_question}
        guesses = {
            name: question for name, question in guesses.items() if isinstance(question, str) and question
        }
        hops = by_id[row.fact1_id], by_id[row.fact2_id]
        chains.append(Chain(row.chain_id, rank, row.question, guesses, *hops, by_chain[row.chain_id]))
    return Study(chains, by_id, {row.fact_id: row for row in neurons.itertuples()}, grader or Grader(facts))
