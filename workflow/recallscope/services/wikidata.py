"""What is asked of a Wikidata-shaped graph, in standard SPARQL.

Apart from `degrees`, every query starts from a batch of known terms, so none reads a whole relation.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from pyoxigraph import Literal, NamedNode

from recallscope.errors import RecallscopeError
from recallscope.services.sparql import KEYS, Bindings, Graph

UNKNOWN = "?"
"""A value that exists but is not an item: unknown, or a literal."""
ObjectsByFact = dict[tuple[str, str], set[str]]
"""The objects of each (subject, relation)."""

_ENTITY = "http://www.wikidata.org/entity/"
_ESCAPE = re.compile(r'\\(")|\\u[0-9A-Fa-f]{4}|\\U000[0-9A-Fa-f]{5}')
_ITEM = re.compile(rf"{re.escape(_ENTITY)}(Q[0-9]+)")
_PREFIXES = """PREFIX wdt: <http://www.wikidata.org/prop/direct/>
PREFIX p: <http://www.wikidata.org/prop/>
PREFIX ps: <http://www.wikidata.org/prop/statement/>
PREFIX pq: <http://www.wikidata.org/prop/qualifier/>
PREFIX wikibase: <http://wikiba.se/ontology#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
PREFIX schema: <http://schema.org/>
PREFIX owl: <http://www.w3.org/2002/07/owl#>
"""
_LANGUAGES = ("en", "mul", "")  # by preference
_MOST_SITELINKS = 1000  # more than there are Wikimedia sites
_COUNTS_AT_ONCE = 20


@dataclass(frozen=True)
class EntityNames:
    label: str
    aliases: tuple[str, ...]


class Wikidata:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def values(self, subjects: Collection[str], relations: Sequence[str]) -> ObjectsByFact:
        """Current, best-rank values, with redirects followed."""
        relations = sorted(relations)
        found: ObjectsByFact = defaultdict(set)
        pattern = f"?key ?relation ?value {_among('relation', 'wdt', relations)}"
        for row in self._about(subjects, "?relation ?value", pattern, "Items' facts"):
            found[_id(row["key"]), _id(row["relation"])].add(_item(row["value"]))
        # `wdt:` ignores qualifiers, so where the graph has the statements, they decide.
        found |= self._current({subject for subject, _ in found}, relations)
        moved = self.redirects({value for values in found.values() for value in values} - {UNKNOWN})
        return {key: {moved.get(value, value) for value in values} for key, values in found.items() if values}

    def redirects(self, items: Collection[str]) -> dict[str, str]:
        """Where each of the items that were merged into another leads in the end."""
        steps: dict[str, str] = {}
        asked, fresh = set(items), set(items)
        while fresh:
            rows = self._about(fresh, "?target", "?key owl:sameAs ?target", "Redirects")
            pairs = sorted((_id(row["key"]), _item(row["target"])) for row in rows)
            steps |= {item: target for item, target in pairs if target != UNKNOWN}
            fresh = set(steps.values()) - asked
            asked |= fresh
        ends = {}
        for item in steps:
            path = [item]
            while path[-1] in steps and steps[path[-1]] not in path:
                path.append(steps[path[-1]])
            # Items that name each other all become the first of their circle.
            ends[item] = min(path[path.index(steps[path[-1]]) :]) if path[-1] in steps else path[-1]
        return ends

    def names(self, ids: Collection[str]) -> dict[str, EntityNames]:
        """The names of those items or properties that have a label."""
        labels = self._texts(ids, "rdfs:label", "Labels")
        aliases = self._texts(ids, "skos:altLabel", "Aliases")
        return {
            id_: EntityNames(label, tuple(sorted({*others, *aliases.get(id_, ())} - {label})))
            for id_, (label, *others) in labels.items()
        }

    def descriptions(self, ids: Collection[str]) -> dict[str, str]:
        return {
            id_: texts[0] for id_, texts in self._texts(ids, "schema:description", "Descriptions").items()
        }

    def items_titled(self, titles: Iterable[str]) -> dict[str, str]:
        """The item of each English Wikipedia title that has one."""
        pattern = "?page schema:name ?key ; schema:about ?item ; schema:isPartOf ?site"
        # A filter, since a planner that starts from the site reads millions of pages.
        query = _keyed("?item", f'{pattern} FILTER(STR(?site) = "https://en.wikipedia.org/")')
        rows = self._graph.lookup(query, (Literal(title, language="en") for title in titles), "Titles")
        return {row["key"]: _item(row["item"]) for row in rows if _item(row["item"]) != UNKNOWN}

    def has_sitelinks(self) -> bool:
        return bool(
            self._graph.select(f"{_PREFIXES}SELECT ?n WHERE {{ ?item wikibase:sitelinks ?n }} LIMIT 1")
        )

    def most_sitelinks(self, count: int) -> dict[str, int]:
        """At least the `count` items with the most sitelinks. Each number is looked up, from the top down."""
        query = _keyed("?item", "?item wikibase:sitelinks ?key")
        found: dict[str, int] = {}
        for top in range(_MOST_SITELINKS - 1, 0, -_COUNTS_AT_ONCE):
            numbers = [Literal(n) for n in range(top, top - _COUNTS_AT_ONCE, -1)]
            rows = self._graph.lookup(query, numbers, f"Items with up to {top} sitelinks")
            for row in rows:
                if (item := _item(row["item"])) != UNKNOWN:
                    found[item] = max(found.get(item, 0), int(row["key"]))
            if len(found) >= count:
                break
        return found

    def degrees(self, relations: Sequence[str]) -> dict[str, int]:
        """In how many facts of the relations each item takes part."""
        degrees: Counter[str] = Counter()
        for relation in relations:
            where = f"WHERE {{ ?subject wdt:{relation} ?value }}"
            rows = self._graph.select(f"{_PREFIXES}SELECT ?subject ?value {where}")
            counted = self._graph.select(f"{_PREFIXES}SELECT (COUNT(?subject) AS ?n) {where}")
            if counted and int(counted[0]["n"]) != len(rows):
                raise RecallscopeError(
                    f"The endpoint sent {len(rows)} of the {counted[0]['n']} facts of {relation}. "
                    "Raise its row limit, or choose another dataset.popularity.measure than 'degree'."
                )
            facts = {(_item(row["subject"]), _item(row["value"])) for row in rows}
            degrees.update(item for fact in facts for item in fact if item != UNKNOWN)
        return degrees

    def _current(self, subjects: Collection[str], relations: Sequence[str]) -> ObjectsByFact:
        if not self._graph.select(f"{_PREFIXES}SELECT ?s WHERE {{ ?s a wikibase:BestRank }} LIMIT 1"):
            return {}
        pattern = f"""?key ?relation ?statement . ?statement ?link ?value
            {_among("relation", "p", relations)} {_among("link", "ps", relations)}
            FILTER EXISTS {{ ?statement a wikibase:BestRank }}
            OPTIONAL {{ ?statement pq:P580 ?start }} OPTIONAL {{ ?statement pq:P582 ?end }}"""
        today = datetime.now(UTC).date().isoformat()
        current: ObjectsByFact = {}
        for row in self._about(subjects, "?relation ?value ?start ?end", pattern, "Items' statements"):
            values = current.setdefault((_id(row["key"]), _id(row["relation"])), set())
            if not _is_after(row.get("start", ""), today) and (
                "end" not in row or _is_after(row["end"], today)
            ):
                values.add(_item(row["value"]))
        return current

    def _texts(self, ids: Collection[str], predicate: str, what: str) -> dict[str, list[str]]:
        """Each id's texts, the preferred language first."""
        wanted = " || ".join(f'LANG(?text) = "{language}"' for language in _LANGUAGES)
        pattern = f"?key {predicate} ?text FILTER({wanted})"
        rows = self._about(ids, "?text (LANG(?text) AS ?language)", pattern, what)
        texts: dict[str, list[str]] = {}
        for row in sorted(rows, key=lambda row: (_LANGUAGES.index(row.get("language", "")), row["text"])):
            if text := _tidy(row["text"]):
                texts.setdefault(_id(row["key"]), []).append(text)
        return texts

    def _about(self, ids: Collection[str], variables: str, pattern: str, what: str) -> Iterator[Bindings]:
        keys = (NamedNode(_ENTITY + id_) for id_ in sorted(ids))
        return self._graph.lookup(_keyed(variables, pattern), keys, what)


def _keyed(variables: str, pattern: str) -> str:
    return f"{_PREFIXES}SELECT ?key {variables} WHERE {{ VALUES ?key {{ {KEYS} }} {pattern} }}"


def _among(variable: str, prefix: str, relations: Sequence[str]) -> str:
    """A filter: with a second VALUES, Oxigraph reads the whole graph for every key."""
    return f"FILTER(?{variable} IN ({', '.join(f'{prefix}:{relation}' for relation in relations)}))"


def _id(iri: str) -> str:
    return iri.rpartition("/")[2]


def _item(value: str) -> str:
    match = _ITEM.fullmatch(value)
    return match[1] if match else UNKNOWN


def _is_after(time: str, day: str) -> bool:
    """False for an unknown time, and for one before the common era."""
    return bool(re.match(r"\d{4}-", time)) and time[:10] > day


def _tidy(text: str) -> str:
    """Extracts that were escaped twice spell Zürich, and a quotation mark, with a backslash."""
    if "\\" in text:
        text = _ESCAPE.sub(lambda match: match[1] or chr(int(match[0][2:], 16)), text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return " ".join(text.split())
