"""Chains from a user's file: TFRKN's JSON, MQuAKE's JSON, or a table with the columns of `CHAINS`."""

import calendar
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from recallscope.reading.columns import Columns
from recallscope.reading.rows import FileRow
from recallscope.reading.sources import only_table
from recallscope.reading.table import check_mapping, read_rows, warn_of_unused
from recallscope.twohop.data.chain_checks import check_rows

log = logging.getLogger(__name__)

PARTS = ("subject", "relation1", "bridge", "relation2", "answer")
_IDS = tuple(f"{label}_id" for label in PARTS)
ENTITIES = ("subject", "bridge", "answer")
_ALIASES = tuple(f"{entity}_aliases" for entity in ENTITIES)
_PARAPHRASES = ("fact1_questions", "fact2_questions")
_COLUMNS = Columns(
    dict.fromkeys([*PARTS, *_IDS, *(f"{label}_label" for label in PARTS), "aliases"], ())
    | {name: [name.removesuffix("es")] for name in _ALIASES}
    | {
        "question": ["two_hop", "two_hop_question"],
        "questions": [],
        "fact1_questions": ["fact1_question", "fact1_query", "fact1_paraphrases", "paraphrases1"],
        "fact2_questions": ["fact2_question", "fact2_query", "fact2_paraphrases", "paraphrases2"],
    }
    | dict.fromkeys(["fact1", "fact2"], ())
    | dict.fromkeys(["two_hop_label", "two_hop_id", "fact1_ans", "fact2_ans"], ())  # TFRKN
    | dict.fromkeys(["orig", "single_hops"], ()),  # MQuAKE
    needed=", ".join(PARTS),
    setting="dataset.columns",
)
_TELLING = "alias|altlabel|synonym|question|query|prompt|paraphrase|template|answer"
_HOP_COLUMNS = Columns({"question": [], "answer": [], "answer_alias": []})
_WIKIDATA_ID = re.compile(r"(?:wdt?:|https?://(?:www\.)?wikidata\.org/\S*[/:])?([QP]\d+)", re.IGNORECASE)
_TIMESTAMP = re.compile(r"\+?(\d{4})-(\d\d)-(\d\d)T00:00:00Z")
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
    subject_aliases: tuple[str, ...] = ()
    rows: tuple[int, ...] = field(default=(), compare=False)
    """The numbers of the rows that give it."""


def read_chain_file(path: str | Path, columns: Mapping[str, str | None] | None = None) -> list[ChainRecord]:
    """The file's distinct chains, in its order. A repeated chain adds its aliases and paraphrases.

    `columns` maps the file's columns to ours.
    """
    source = only_table(Path(path))
    rows = read_rows(source, _COLUMNS.mapped(columns or {}))
    check_mapping(source, rows)
    tabular = [row for row in rows if not (row.has("orig") or row.has("two_hop_label"))]
    check_rows(tabular)
    chains: dict[tuple[str | None, ...], ChainRecord] = {}
    repeats = 0
    for row in rows:
        for chain in (
            _mquake(row) if row.has("orig") else [_tfrkn(row) if row.has("two_hop_label") else _flat(row)]
        ):
            key = tuple(getattr(chain, name) for name in (*PARTS, *_IDS))
            repeats += key in chains
            chains[key] = _merged(chains[key], chain) if key in chains else chain
    warn_of_unused(source, tabular, _TELLING)
    log.info("%s: %d chains; %d repeats were merged, keeping the first question", path, len(chains), repeats)
    return list(chains.values())


def _merged(first: ChainRecord, other: ChainRecord) -> ChainRecord:
    lists: dict[str, Any] = {
        name: tuple(dict.fromkeys(getattr(first, name) + getattr(other, name)))
        for name in (*_ALIASES, *_PARAPHRASES)
    }
    return replace(first, question=first.question or other.question, rows=first.rows + other.rows, **lists)


def _flat(row: FileRow) -> ChainRecord:
    in_triples = "subject" not in row.cells and row.has("fact1")
    fields = _triples(row) if in_triples else _labels_and_ids(row)
    fields |= {name: row.texts(name) for name in _ALIASES} | {
        name: row.questions(name) for name in _PARAPHRASES
    }
    if in_triples and row.text("answer") not in (None, fields["answer"]):
        raise row.error("answer", f"is '{row.text('answer')}', but fact2 ends at '{fields['answer']}'")
    if row.has("aliases"):
        fields[f"{_owner_of_aliases(row)}_aliases"] += row.texts("aliases")
    for entity in ENTITIES:
        if date := _date(fields[entity]):
            fields[entity] = date
    question = row.text("question")
    asked = [row.as_question("question", question)] if question else row.questions("questions")
    return ChainRecord(**fields, question=next(iter(asked), None), place=row.place, rows=(row.number,))


def _labels_and_ids(row: FileRow) -> dict[str, Any]:
    """Beside `XLabel`, as Wikidata's query service writes it, the column `X` holds the id."""
    fields: dict[str, str | None] = {}
    for name in PARTS:
        labelled = f"{name}_label" in row.cells
        fields[name] = (row.text(f"{name}_label") if labelled else None) or row.required(name)
        fields[f"{name}_id"] = _identifier(row.text(f"{name}_id") or (row.text(name) if labelled else None))
    return fields


def _triples(row: FileRow) -> dict[str, Any]:
    first, second = (_path(row, name, [row.parts(name)])[0] for name in ("fact1", "fact2"))
    if first[2] != second[0]:
        raise row.error("fact2", f"one fact ends at '{first[2]}', but the next starts at '{second[0]}'")
    ids = {name: _identifier(row.text(name)) for name in _IDS}
    return dict(zip(PARTS, first + second[1:], strict=True)) | ids


def _owner_of_aliases(row: FileRow) -> str:
    """The entity whose name is among them, or else the one whose column they follow."""
    named = [entity for entity in ENTITIES if row.text(entity) in row.texts("aliases")]
    columns = [row.columns.of(header) or "" for header in row.headers]
    before = [column.partition("_")[0] for column in columns[: columns.index("aliases")]]
    owners = named or [column for column in before if column in ENTITIES]
    if not owners:
        raise row.error("aliases", f"does not say whose they are. Name it {' or '.join(_ALIASES)}")
    return owners[-1]


def _date(label: str) -> str | None:
    """A timestamp as people say it. Wikidata stores a bare year as its first of January."""
    if not (match := _TIMESTAMP.fullmatch(label)) or int(match[2]) > 12:
        return None
    year, month, day = map(int, match.groups())
    if (month, day) <= (1, 1):
        return str(year)
    return f"{day or ''} {calendar.month_name[month]} {year}".strip()


def _tfrkn(row: FileRow) -> ChainRecord:
    labels = _path(row, "two_hop_label", row.parts("two_hop_label"))
    ids = _path(row, "two_hop_id", row.parts("two_hop_id"))
    if len(labels) != 2 or len(ids) not in (0, 2):
        raise row.error("two_hop_label" if len(labels) != 2 else "two_hop_id", "should hold two triples")
    return replace(
        _chain(row, labels, ids),
        bridge_aliases=_aliases(row, "fact1_ans", labels[0]),
        answer_aliases=_aliases(row, "fact2_ans", labels[1]),
        fact1_questions=row.questions("fact1_questions"),
        fact2_questions=row.questions("fact2_questions"),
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
            question=next(iter(row.questions("questions")), None) if len(labels) == 2 else None,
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
    fields: dict[str, Any] = dict(zip(PARTS, labels[0] + labels[1][1:], strict=True))
    if ids:
        fields |= zip(_IDS, map(_identifier, ids[0] + ids[1][1:]), strict=True)
    return ChainRecord(**fields, place=row.place, rows=(row.number,))


def _aliases(row: FileRow, column: str, fact: Triple) -> tuple[str, ...]:
    return tuple(name for name in row.texts(column, semicolons=False) if name != fact[2])


def wikidata_id(text: str) -> str | None:
    """`Q42` for that id, its address or `wd:Q42`."""
    match = _WIKIDATA_ID.fullmatch(text)
    return match[1].upper() if match else None


def _identifier(text: str | None) -> str | None:
    return text and (wikidata_id(text) or text)
