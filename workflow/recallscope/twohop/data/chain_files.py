"""Chains from a user's file: TFRKN's JSON, MQuAKE's JSON, or a table with the columns of `CHAINS`."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from recallscope.reading.rows import Columns, FileRow
from recallscope.reading.sources import only_table
from recallscope.reading.table import read_rows

log = logging.getLogger(__name__)

_LABELS = ("subject", "relation1", "bridge", "relation2", "answer")
_IDS = tuple(f"{label}_id" for label in _LABELS)
_LISTS = ("bridge_aliases", "answer_aliases", "fact1_questions", "fact2_questions")
_COLUMNS = Columns(
    dict.fromkeys([*_LABELS, *_IDS], ())
    | {
        "question": ["two_hop", "two_hop_question"],
        "bridge_aliases": ["bridge_alias"],
        "answer_aliases": ["answer_alias", "aliases"],
        "fact1_questions": ["fact1_question", "fact1_query", "fact1_paraphrases", "paraphrases1"],
        "fact2_questions": ["fact2_question", "fact2_query", "fact2_paraphrases", "paraphrases2"],
    }
    | dict.fromkeys(["two_hop_label", "two_hop_id", "fact1_ans", "fact2_ans"], ())  # TFRKN
    | dict.fromkeys(["orig", "single_hops", "questions"], ())  # MQuAKE
)
_HOP_COLUMNS = Columns({"question": [], "answer": [], "answer_alias": []})
_WIKIDATA_ID = re.compile(r"(?:wdt?:|https?://(?:www\.)?wikidata\.org/\S*[/:])?([QP]\d+)", re.IGNORECASE)
Triple = tuple[str, ...]


@dataclass(frozen=True)
class ChainRecord:
    """A chain as a file gives it. Only the five labels are always there."""

    subject: str
    relation1: str
    bridge: str
    relation2: str
    answer: str
    subject_id: str | None = None
    relation1_id: str | None = None
    bridge_id: str | None = None
    relation2_id: str | None = None
    answer_id: str | None = None
    bridge_aliases: tuple[str, ...] = ()
    answer_aliases: tuple[str, ...] = ()
    fact1_questions: tuple[str, ...] = ()
    """Paraphrases of the question that the bridge answers."""
    fact2_questions: tuple[str, ...] = ()
    question: str | None = None
    """The two-hop question."""
    place: str = field(default="", compare=False)
    """The file and row, for messages."""


def read_chain_file(path: str | Path) -> list[ChainRecord]:
    """The file's distinct chains, in its order. A repeated chain adds its aliases and paraphrases."""
    chains: dict[tuple[str | None, ...], ChainRecord] = {}
    repeats = 0
    for row in read_rows(only_table(Path(path)), _COLUMNS):
        for chain in (
            _mquake(row) if row.has("orig") else [_tfrkn(row) if row.has("two_hop_label") else _flat(row)]
        ):
            key = tuple(getattr(chain, name) for name in (*_LABELS, *_IDS))
            repeats += key in chains
            chains[key] = _merged(chains.get(key, chain), chain)
    log.info("%s: %d chains; %d repeats were merged, keeping the first question", path, len(chains), repeats)
    return list(chains.values())


def _merged(first: ChainRecord, other: ChainRecord) -> ChainRecord:
    lists: dict[str, Any] = {
        name: tuple(dict.fromkeys(getattr(first, name) + getattr(other, name))) for name in _LISTS
    }
    return replace(first, question=first.question or other.question, **lists)


def _flat(row: FileRow) -> ChainRecord:
    fields: dict[str, Any] = {name: row.required(name) for name in _LABELS}
    fields |= {name: _identifier(row.text(name)) for name in _IDS}
    fields |= {name: row.texts(name) for name in _LISTS}
    return ChainRecord(**fields, question=row.text("question"), place=row.place)


def _tfrkn(row: FileRow) -> ChainRecord:
    labels = _path(row, "two_hop_label", row.parts("two_hop_label"))
    ids = _path(row, "two_hop_id", row.parts("two_hop_id"))
    if len(labels) != 2 or len(ids) not in (0, 2):
        raise row.error("two_hop_label" if len(labels) != 2 else "two_hop_id", "should hold two triples")
    return replace(
        _chain(row, labels, ids),
        bridge_aliases=_aliases(row, "fact1_ans", labels[0]),
        answer_aliases=_aliases(row, "fact2_ans", labels[1]),
        fact1_questions=row.texts("fact1_questions"),
        fact2_questions=row.texts("fact2_questions"),
        question=row.text("question"),
    )


def _mquake(row: FileRow) -> Iterator[ChainRecord]:
    """Each pair of consecutive true facts. The case's own question fits only if it has two hops."""
    true = row.cells["orig"] if isinstance(row.cells["orig"], dict) else {}
    labels = _path(row, "orig", true.get("triples_labeled") or [])
    ids = _path(row, "orig", true.get("triples") or [])
    if len(labels) < 2 or len(ids) not in (0, len(labels)):
        raise row.error("orig", "should hold two or more facts, in both 'triples_labeled' and 'triples'")
    given = row.parts("single_hops") or [{}] * len(labels)
    if len(given) != len(labels) or not all(isinstance(hop, dict) for hop in given):
        raise row.error("single_hops", "should hold one object for each fact")
    hops = [FileRow.of(row.place, hop.items(), _HOP_COLUMNS) for hop in given]
    for first, second in pairwise(range(len(labels))):
        yield replace(
            _chain(row, labels[first : second + 1], ids[first : second + 1]),
            bridge_aliases=_aliases(hops[first], "answer_alias", labels[first]),
            answer_aliases=_aliases(hops[second], "answer_alias", labels[second]),
            fact1_questions=hops[first].texts("question", semicolons=False),
            fact2_questions=hops[second].texts("question", semicolons=False),
            question=next(iter(row.texts("questions")), None) if len(labels) == 2 else None,
        )


def _path(row: FileRow, column: str, triples: Sequence[Any]) -> list[Triple]:
    path: list[Triple] = []
    for triple in triples:
        parts = [row.as_text(column, part) for part in triple] if isinstance(triple, list | tuple) else []
        if len(parts) != 3 or not all(parts):
            raise row.error(column, f"{str(triple)[:80]} is not a subject, a relation and an object")
        path.append(tuple(filter(None, parts)))
    return path


def _chain(row: FileRow, labels: Sequence[Triple], ids: Sequence[Triple]) -> ChainRecord:
    first, second = ids or labels  # with ids, the bridge may go by two names
    if first[2] != second[0]:
        column = "orig" if row.has("orig") else "two_hop_id" if ids else "two_hop_label"
        raise row.error(column, f"one fact ends at '{first[2]}', but the next starts at '{second[0]}'")
    fields: dict[str, Any] = dict(zip(_LABELS, labels[0] + labels[1][1:], strict=True))
    if ids:
        fields |= zip(_IDS, map(_identifier, ids[0] + ids[1][1:]), strict=True)
    return ChainRecord(**fields, place=row.place)


def _aliases(row: FileRow, column: str, fact: Triple) -> tuple[str, ...]:
    return tuple(name for name in row.texts(column, semicolons=False) if name != fact[2])


def _identifier(text: str | None) -> str | None:
    """`Q42` for a Wikidata address or `wd:Q42`; any other id as it is."""
    match = _WIKIDATA_ID.fullmatch(text or "")
    return match[1].upper() if match else text
