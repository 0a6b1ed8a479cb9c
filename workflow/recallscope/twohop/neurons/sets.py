"""Each chain's own neurons, and the control sets that they are held against. Needs no model."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pandas as pd

from recallscope.config.twohop import Selection, Sensitivity
from recallscope.keys import random_stream
from recallscope.methods.selection import Neuron
from recallscope.twohop.fact_pool import Fact, FactPool, facts_by_id
from recallscope.twohop.neurons.selection import as_columns, fact_shares, pairs, select

_MOST_DONORS = 8
SetKey = tuple[str, str, int]
"""(target, kind, draw)"""
ChainSets = dict[SetKey, tuple[Neuron, ...]]


def sets_by_chain(table: pd.DataFrame) -> dict[str, ChainSets]:
    """A `NEURON_SETS` table as a look-up. A chain with no neurons at all maps to nothing."""
    sets: dict[str, ChainSets] = defaultdict(dict)
    for row in table.itertuples():
        sets[row.chain_id][row.target, row.kind, int(row.draw)] = pairs(row)
    return sets


class ControlSets:
    """`own` holds each fact's neurons, whichever localizer found them, and `matches` their stand-ins."""

    def __init__(
        self,
        own: dict[str, list[Neuron]],
        matches: pd.DataFrame,
        facts: pd.DataFrame,
        shape: tuple[int, int],
        generic_share: float,
        draws: int,
        seed: int,
    ) -> None:
        self._own, self._shape, self._draws, self._seed = own, shape, draws, seed
        self._facts = facts_by_id(facts)
        self._donors = FactPool(self._facts[fact_id] for fact_id, neurons in own.items() if neurons)
        self._matches = {
            (r.fact_id, r.layer, r.neuron): list(map(int, r.matches)) for r in matches.itertuples()
        }
        # A neuron of a single fact is specific however few facts there are.
        generic = {n for n, share in fact_shares(own).items() if share > max(generic_share, 1 / len(own))}
        self._variants = {
            "own": own,
            "specific": {f: [n for n in ns if n not in generic] for f, ns in own.items()},
        }

    def rows(self, cohort: pd.DataFrame) -> Iterator[dict[str, Any]]:
        """The rows of `NEURON_SETS`."""
        for chain in cohort.itertuples():
            hops = [self._facts[chain.fact1_id], self._facts[chain.fact2_id]]
            for target, facts in [("hop1", hops[:1]), ("hop2", hops[1:]), ("both", hops)]:
                for kind, draw, neurons, donors in self._sets(facts, hops):
                    if neurons:
                        name = {"target": target, "kind": kind, "draw": draw, "donors": donors}
                        yield {
                            "model": chain.model,
                            "chain_id": chain.chain_id,
                            **name,
                            **as_columns(neurons),
                        }

    def _sets(
        self, facts: list[Fact], hops: list[Fact]
    ) -> Iterator[tuple[str, int, list[Neuron], list[str]]]:
        for kind, selected in self._variants.items():
            # "Both" means both: with one hop's set empty it would only repeat the other's.
            if all(selected[fact.fact_id] for fact in facts):
                yield kind, 0, _union(selected, facts), []
        if not all(self._own[fact.fact_id] for fact in facts):
            return
        taken = set(_union(self._own, hops))
        for draw in range(self._draws):
            yield "random", draw, self._random(facts, taken, draw), []
            yield "matched", draw, self._matched(facts, taken, draw), []
        for kind in ("same_relation", "same_answer"):
            neurons: set[Neuron] = set()
            donors = [self._borrow(kind, fact, hops, taken, neurons) for fact in facts]
            if all(donors):
                yield kind, 0, sorted(neurons), [donor for own in donors for donor in own]

    def _random(self, facts: list[Fact], taken: set[Neuron], draw: int) -> list[Neuron]:
        count, (layers, width) = len(_union(self._own, facts)), self._shape
        stream = random_stream(self._seed, "random", [fact.fact_id for fact in facts], draw)
        drawn = stream.choice(layers * width, min(count + len(taken), layers * width), replace=False)
        return sorted([n for index in drawn.tolist() if (n := divmod(index, width)) not in taken][:count])

    def _matched(self, facts: list[Fact], taken: set[Neuron], draw: int) -> list[Neuron]:
        """For each own neuron, one of its layer that is about as active and is not the chain's."""
        stand_ins: dict[Neuron, Neuron] = {}
        for fact in facts:
            for layer, neuron in self._own[fact.fact_id]:
                used = taken | set(stand_ins.values())
                free = [
                    (layer, n) for n in self._matches[fact.fact_id, layer, neuron] if (layer, n) not in used
                ]
                if free:
                    stand_ins.setdefault((layer, neuron), free[draw % len(free)])
        return sorted(stand_ins.values())

    def _borrow(
        self, kind: str, fact: Fact, hops: list[Fact], taken: set[Neuron], borrowed: set[Neuron]
    ) -> list[str]:
        """Adds other facts' neurons to `borrowed`, and names those facts.

        They are as many as the fact's own, as far as its donors have them. None is the chain's own: with
        those, the control would partly repeat the edit.
        """

        def suits(other: Fact) -> bool:
            if kind == "same_answer":
                return other.object_id == fact.object_id and other not in hops
            return other.relation_id == fact.relation_id and not any(map(other.shares_an_entity, hops))

        donors, wanted = [], len(borrowed) + len(self._own[fact.fact_id])
        for donor in self._donors.draw(suits, _MOST_DONORS, self._seed, kind, fact.fact_id):
            free = [n for n in self._own[donor.fact_id] if n not in taken and n not in borrowed]
            order = random_stream(self._seed, kind, fact.fact_id, donor.fact_id).permutation(len(free))
            if chosen := [free[index] for index in order[: wanted - len(borrowed)]]:
                borrowed.update(chosen)
                donors.append(donor.fact_id)
        return donors


class SetMaker(ControlSets):
    """For the paper's neurons, with those that its rule selects at other thresholds."""

    def __init__(
        self,
        attributions: pd.DataFrame,
        matches: pd.DataFrame,
        facts: pd.DataFrame,
        shape: tuple[int, int],
        selection: Selection,
        sensitivity: Sensitivity,
        draws: int,
        seed: int,
    ) -> None:
        own = select(attributions, selection.threshold, selection.sharing)
        super().__init__(own, matches, facts, shape, selection.generic_share, draws, seed)
        for value in sensitivity.thresholds:
            self._variants[f"threshold={value:g}"] = select(attributions, value, selection.sharing)
        for value in sensitivity.sharings:
            self._variants[f"sharing={value:g}"] = select(attributions, selection.threshold, value)


def _union(selected: dict[str, list[Neuron]], facts: list[Fact]) -> list[Neuron]:
    return sorted({neuron for fact in facts for neuron in selected[fact.fact_id]})
