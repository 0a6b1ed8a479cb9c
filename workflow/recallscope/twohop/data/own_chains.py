"""A user's chains as candidates, held to the same rules as a graph's."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence

from recallscope.errors import RecallscopeError
from recallscope.twohop.data.chain_files import ChainRecord
from recallscope.twohop.data.chains import gives_away, is_loop
from recallscope.twohop.data.facts import Attrition, CandidateChain, CandidateFact, Entity, Relation
from recallscope.twohop.data.wording import bundled_wordings, plain_label, wording_key

log = logging.getLogger(__name__)
_ENTITIES, _RELATIONS = ("subject", "bridge", "answer"), ("relation1", "relation2")
_ADVICE = "Each chain needs one bridge, and three different entities whose names do not hold each other."
_SHOWN = 10  # rows in the log, for each step
Ids = dict[str, str]
"""A record's ids, by column."""


def own_chains(records: Sequence[ChainRecord], attrition: Attrition) -> list[CandidateChain]:
    """The usable chains, in the file's order. Rows that share a fact pool its answers and paraphrases."""
    attrition.start(len(records), "The file given as 'chains' has none.")
    ids = list(_identified(records))
    facts = _facts(records, ids)
    chains: dict[str, CandidateChain] = {}
    places = {}
    for record, id_ in zip(records, ids, strict=True):
        first, second = facts[id_["subject"], id_["relation1"]], facts[id_["bridge"], id_["relation2"]]
        chain = CandidateChain(first, second, question=record.question)
        if chain.id not in chains or not chains[chain.id].question:
            chains[chain.id], places[chain.id] = chain, record.place
    attrition.record("repeated", len(records) - len(chains))
    kept = list(chains.values())
    for step, unfit in (("several bridges", _forks), ("loop", _loops), ("name gives it away", gives_away)):
        if rows := [places[chain.id] for chain in kept if unfit(chain)]:
            log.warning("%s: %s%s", step, "; ".join(rows[:_SHOWN]), "; …" * (len(rows) > _SHOWN))
        kept = attrition.drop(step, kept, unfit, _ADVICE)
    return kept


def _forks(chain: CandidateChain) -> bool:
    return len(chain.first.objects) > 1


def _loops(chain: CandidateChain) -> bool:
    return is_loop(chain.first.subject.id, chain.second.subject.id, {e.id for e in chain.second.objects})


def _identified(records: Sequence[ChainRecord]) -> Iterator[Ids]:
    """A missing id is the one that other rows give the label, else a bundled relation's, else the label."""
    given = defaultdict(set)
    for record in records:
        for column in (*_ENTITIES, *_RELATIONS):
            if id_ := getattr(record, f"{column}_id"):
                given[_name(record, column)].add(id_)

    def identify(record: ChainRecord, column: str) -> str:
        is_relation, label = name = _name(record, column)
        if len(given[name]) > 1:
            raise RecallscopeError(
                f"{record.place}, column '{column}_id': it is empty, and other rows give "
                f"'{label}' several ids ({', '.join(sorted(given[name]))}). Say which is meant."
            )
        bundled = wording_key(label, bundled_wordings()) if is_relation else None
        return next(iter(given[name]), None) or bundled or f"label:{label}"

    for record in records:
        yield {c: getattr(record, f"{c}_id") or identify(record, c) for c in (*_ENTITIES, *_RELATIONS)}


def _name(record: ChainRecord, column: str) -> tuple[bool, str]:
    label = getattr(record, column)
    return (True, plain_label(label)) if column in _RELATIONS else (False, label)


def _facts(records: Sequence[ChainRecord], ids: Sequence[Ids]) -> dict[tuple[str, str], CandidateFact]:
    # Dictionaries stand in for ordered sets: what the file says first comes first.
    names: dict[str, dict[str, None]] = defaultdict(dict)
    objects: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    questions: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    relations: dict[str, Relation] = {}
    for record, id_ in zip(records, ids, strict=True):
        for column, aliases in zip(
            _ENTITIES, ((), record.bridge_aliases, record.answer_aliases), strict=True
        ):
            names[id_[column]] |= dict.fromkeys([getattr(record, column), *aliases])
        for hop, own in enumerate((record.fact1_questions, record.fact2_questions)):
            subject, relation = id_[_ENTITIES[hop]], id_[_RELATIONS[hop]]
            relations.setdefault(relation, Relation(relation, getattr(record, _RELATIONS[hop])))
            objects[subject, relation][id_[_ENTITIES[hop + 1]]] = None
            questions[subject, relation] |= dict.fromkeys(own)
    entities = {id_: Entity(id_, label, tuple(others)) for id_, (label, *others) in names.items()}
    if several := sum(len(found) > 1 for found in objects.values()):
        log.warning("Rows give %d facts more than one object; each counts as a right answer", several)
    return {
        key: CandidateFact(
            entities[key[0]], relations[key[1]], tuple(entities[id_] for id_ in found), tuple(questions[key])
        )
        for key, found in objects.items()
    }
