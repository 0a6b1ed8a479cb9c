"""Finding the two-hop chains of a graph, and putting them in the order of sampling."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from recallscope.config.dataset import Popularity
from recallscope.keys import digest
from recallscope.services.wikidata import UNKNOWN, ObjectsByFact, Wikidata
from recallscope.twohop.data.facts import (
    Attrition,
    CandidateChain,
    CandidateFact,
    Entity,
    Relation,
    distinct_facts,
)
from recallscope.twohop.data.popularity import PopularityScores, standing
from recallscope.twohop.data.wording import bundled_wordings
from recallscope.twohop.matching import normalise

log = logging.getLogger(__name__)
_WIDEN = "Raise dataset.popularity.top, add to dataset.relations, or use a larger graph."


class _Path(NamedTuple):
    subject: str
    relation1: str
    bridge: str
    relation2: str


def find_chains(
    graph: Wikidata,
    relations: Sequence[str],
    scores: PopularityScores,
    cut: Popularity,
    attrition: Attrition,
    skip_checks: Collection[str] = (),
) -> list[CandidateChain]:
    """The usable chains whose subject is one of the scored items."""
    values = graph.values(scores, relations)
    bridges = {value for objects in values.values() for value in objects} - {UNKNOWN}
    values |= graph.values(bridges - scores.keys(), relations)
    onward = defaultdict(list)
    for (item, relation), objects in values.items():
        if objects != {UNKNOWN}:
            onward[item].append(relation)
    paths = sorted(
        _Path(subject, relation1, bridge, relation2)
        for (subject, relation1), objects in values.items()
        if subject in scores
        for bridge in objects
        for relation2 in onward.get(bridge, ())
    )
    attrition.start(len(paths), "A fact's object must be the subject of another, both in dataset.relations.")
    paths = attrition.drop("several bridges", paths, lambda path: len(values[path[:2]]) > 1, _WIDEN)
    paths = attrition.drop(
        "loop",
        paths,
        lambda path: "loop" not in skip_checks and is_loop(path.subject, path.bridge, values[path[2:]]),
        _WIDEN,
    )
    popular = _popular(paths, values, scores, cut)
    paths = attrition.drop("not popular", paths, lambda path: not popular(path), _WIDEN)
    chains = _named(graph, paths, values, scores)
    attrition.record("no label", len(paths) - len(chains), "Items need an rdfs:label in 'en' or 'mul'.")
    outshone = _namesakes(chains, scores)
    chains = attrition.drop("namesake", chains, lambda c: {c.first.id, c.second.id} & outshone, _WIDEN)
    step = "name gives it away"
    return attrition.drop(step, chains, lambda chain: step not in skip_checks and gives_away(chain), _WIDEN)


def is_loop(subject: str, bridge: str, answers: set[str]) -> bool:
    return subject == bridge or subject in answers or bridge in answers


def gives_away(chain: CandidateChain) -> bool:
    """Whether a name holds one that comes later in the chain, as "Honda Civic" holds its maker's.

    The reverse counts too: "Kuwait" is most of "Kuwait City".
    """
    subject, bridge, answers = chain.first.subject, chain.second.subject, chain.second.objects
    pairs = [(subject, bridge), *((known, answer) for known in (subject, bridge) for answer in answers)]
    return any(
        sought.is_named_in(known.label) or f" {normalise(known.label)} " in f" {normalise(sought.label)} "
        for known, sought in pairs
    )


def sampling_order(chains: Sequence[CandidateChain], seed: int) -> list[CandidateChain]:
    """An order whose every beginning is even over relation pairs, and within a pair over bridges."""
    lots = {chain.id: digest(seed, chain.id) for chain in chains}
    shuffled = sorted(chains, key=lambda chain: lots[chain.id])
    by_bridge = _in_turns(shuffled, lambda chain: chain.second.id + chain.first.relation.id, seed)
    return _in_turns(by_bridge, lambda chain: chain.pair, seed)


def _in_turns(
    chains: Sequence[CandidateChain], group: Callable[[CandidateChain], Hashable], seed: int
) -> list[CandidateChain]:
    """Each group's first chain, then each one's second, and so on. A group's size does not move its place."""
    lot = cache(lambda name: digest(seed, name))
    taken: Counter[Hashable] = Counter()
    places = {}
    for chain in chains:
        name = group(chain)
        places[chain.id] = (taken[name], lot(name))
        taken[name] += 1
    return sorted(chains, key=lambda chain: places[chain.id])


def _popular(
    paths: Sequence[_Path], values: ObjectsByFact, scores: PopularityScores, cut: Popularity
) -> Callable[[_Path], bool]:
    if cut.top is None:
        return lambda path: True
    if cut.cut == "entities":
        top = set(sorted(scores, key=lambda item: standing(item, scores))[: cut.top])
        return lambda path: {path.subject, path.bridge} <= top and not top.isdisjoint(values[path[2:]])
    if cut.cut == "chains":

        def weakest_first(path: _Path) -> list[float]:
            answer = max(scores.get(item, 0) for item in values[path[2:]])
            return sorted([scores[path.subject], scores.get(path.bridge, 0), answer])

        return set(sorted(paths, key=weakest_first, reverse=True)[: cut.top]).__contains__
    subjects = defaultdict(set)
    for path in paths:
        subjects[path.relation1].add(path.subject)
    best = {
        relation: set(sorted(items, key=lambda item: standing(item, scores))[: cut.top])
        for relation, items in subjects.items()
    }
    return lambda path: path.subject in best[path.relation1]


def _named(
    graph: Wikidata, paths: Sequence[_Path], values: ObjectsByFact, scores: PopularityScores
) -> list[CandidateChain]:
    """The paths whose subject, bridge and at least one answer have a label."""
    hops = {hop for path in paths for hop in (path[:2], path[2:])}
    items = {item for hop in hops for item in (hop[0], *values[hop])} - {UNKNOWN}
    entities = {id_: Entity(id_, names.label, names.aliases) for id_, names in graph.names(items).items()}
    relations = _relations(graph, {relation for _, relation in hops})
    facts = {}
    for subject, relation in hops:
        objects = sorted(values[subject, relation] & entities.keys(), key=lambda id_: standing(id_, scores))
        if subject in entities and relation in relations and objects:
            fact = CandidateFact(
                entities[subject], relations[relation], tuple(entities[id_] for id_ in objects)
            )
            facts[subject, relation] = fact
    return [
        CandidateChain(facts[path[:2]], facts[path[2:]], scores[path.subject])
        for path in paths
        if path[:2] in facts and path[2:] in facts
    ]


def _relations(graph: Wikidata, ids: set[str]) -> dict[str, Relation]:
    labels = {id_: wording.labels[0] for id_, wording in bundled_wordings().items()}
    labels |= {id_: names.label for id_, names in graph.names(ids).items()}
    if unnamed := sorted(ids - labels.keys()):
        log.warning("The graph has no label for %s, so no question can be worded", ", ".join(unnamed))
    descriptions = graph.descriptions(ids)
    return {id_: Relation(id_, labels[id_], descriptions.get(id_, "")) for id_ in ids & labels.keys()}


def _namesakes(chains: Sequence[CandidateChain], scores: Mapping[str, float]) -> set[str]:
    """Facts whose question is also that of a more popular item: asked about Paris, one means the French."""
    meant: dict[tuple[str, str], str] = {}
    return {
        fact.id
        for fact in sorted(distinct_facts(chains), key=lambda fact: standing(fact.subject.id, scores))
        if meant.setdefault((fact.subject.label.casefold(), fact.relation.id), fact.id) != fact.id
    }
