"""A user's chains as candidates, held to the same rules as a graph's."""

import logging
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import product
from operator import itemgetter
from typing import Any

from recallscope.config.base import is_url
from recallscope.errors import RecallscopeError
from recallscope.tables.schema import Row
from recallscope.twohop.data.chain_files import ENTITIES, PARTS, ChainRecord, wikidata_id
from recallscope.twohop.data.chains import gives_away, is_loop
from recallscope.twohop.data.facts import Attrition, CandidateChain, CandidateFact, Entity, Relation
from recallscope.twohop.data.source_rows import source_row, with_fates
from recallscope.twohop.data.wording import bundled_wordings, plain_label, wording_key

log = logging.getLogger(__name__)
_RELATIONS = ("relation1", "relation2")
_REASONS = {
    "no label": "{} is an id, and a question needs a name. If it is a name, give its row an id too.",
    "several bridges": "The first hop must have one object, and the file gives it several.",
    "loop": "Subject, bridge and answer must differ. dataset.skip_checks turns this check off.",
    "name gives it away": "One of its names holds another. dataset.skip_checks turns this check off.",
}
_SHOWN = 10  # rows in the log, for each step
Ids = dict[str, str]
"""A record's ids, by column."""


def own_chains(
    records: Sequence[ChainRecord], attrition: Attrition, skip_checks: Collection[str] = ()
) -> list[CandidateChain]:
    """The usable chains, in the file's order. Rows that share a fact pool its answers and paraphrases."""
    attrition.start(len(records), "The file given as 'chains' has none.")
    records = _labelled(records, attrition)
    ids = list(_identified(records))
    facts = _facts(records, ids)
    chains: dict[str, CandidateChain] = {}
    firsts: dict[str, ChainRecord] = {}
    for record, id_ in zip(records, ids, strict=True):
        first, second = facts[id_["subject"], id_["relation1"]], facts[id_["bridge"], id_["relation2"]]
        chain = CandidateChain(first, second, question=record.question)
        if chain.id not in chains or not chains[chain.id].question:
            chains[chain.id] = chain
        original = firsts.setdefault(chain.id, record)
        for place, row in enumerate(_rows(record, chain.id)):
            if place or original is not record:
                row |= {"fate": "repeated", "reason": f"It is pooled with row {original.rows[0]}."}
            attrition.sources.append(row)
    attrition.record("repeated", len(records) - len(chains))
    kept = list(chains.values())
    for step, unfit in (("several bridges", _forks), ("loop", _loops), ("name gives it away", gives_away)):
        dropped = dict.fromkeys(chain.id for chain in kept if step not in skip_checks and unfit(chain))
        attrition.fates |= dict.fromkeys(dropped, (step, _REASONS[step]))
        if places := [firsts[id_].place for id_ in dropped]:
            log.info("%s: %s%s", step, "; ".join(places[:_SHOWN]), "; …" * (len(places) > _SHOWN))
        attrition.record(step, len(dropped), _REASONS[step])
        kept = [chain for chain in kept if chain.id not in dropped]
    attrition.sources = sorted(with_fates(attrition.sources, attrition), key=itemgetter("source_row"))
    return kept


def _rows(record: ChainRecord, chain_id: str | None) -> list[Row]:
    return [source_row(number, chain_id, [getattr(record, c) for c in PARTS]) for number in record.rows]


def _labelled(records: Sequence[ChainRecord], attrition: Attrition) -> list[ChainRecord]:
    """An id in a name's place takes the name that another row gives it. Without one, its row is dropped."""
    names = {id_: wording.labels[0] for id_, wording in bundled_wordings().items()}
    for record, column in product(records, PARTS):
        if (id_ := getattr(record, f"{column}_id")) and not _bare_id(record, column):
            names.setdefault(id_, getattr(record, column))
    kept = []
    for record in records:
        bare = {column: id_ for column in PARTS if (id_ := _bare_id(record, column))}
        if nameless := [id_ for id_ in bare.values() if id_ not in names]:
            fate = {"fate": "no label", "reason": _REASONS["no label"].format(nameless[0])}
            attrition.sources += [row | fate for row in _rows(record, None)]
            continue
        changes: dict[str, Any] = {column: names[id_] for column, id_ in bare.items()}
        changes |= {f"{column}_id": id_ for column, id_ in bare.items()}
        kept.append(replace(record, **changes))
    if len(kept) < len(records):
        attrition.record("no label", len(records) - len(kept), _REASONS["no label"].format("Each"))
    return kept


def _bare_id(record: ChainRecord, column: str) -> str | None:
    """What stands in the column, if it is an id. The car Q7 is a name where its row gives it another id."""
    label, given = getattr(record, column), getattr(record, f"{column}_id")
    id_ = wikidata_id(label)
    if id_ and (id_[0] == "P") == (column in _RELATIONS) and not re.fullmatch(r"[pq]\d+", label):
        return id_ if given in (None, id_) else None
    return given or label if is_url(label) and column != "answer" else None  # a website can be an answer


def _forks(chain: CandidateChain) -> bool:
    return len(chain.first.objects) > 1


def _loops(chain: CandidateChain) -> bool:
    return is_loop(chain.first.subject.id, chain.second.subject.id, {e.id for e in chain.second.objects})


def _identified(records: Sequence[ChainRecord]) -> Iterator[Ids]:
    """A missing id is the one that other rows give the label, else a bundled relation's, else the label."""
    given = defaultdict(set)
    for record in records:
        for column in (*ENTITIES, *_RELATIONS):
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
        yield {c: getattr(record, f"{c}_id") or identify(record, c) for c in (*ENTITIES, *_RELATIONS)}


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
            ENTITIES, (record.subject_aliases, record.bridge_aliases, record.answer_aliases), strict=True
        ):
            names[id_[column]] |= dict.fromkeys([getattr(record, column), *aliases])
        for hop, own in enumerate((record.fact1_questions, record.fact2_questions)):
            subject, relation = id_[ENTITIES[hop]], id_[_RELATIONS[hop]]
            relations.setdefault(relation, Relation(relation, getattr(record, _RELATIONS[hop])))
            objects[subject, relation][id_[ENTITIES[hop + 1]]] = None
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
