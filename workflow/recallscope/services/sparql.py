"""Running SPARQL on an endpoint or on a local RDF file. Both give the same rows for the same query."""

import json
import logging
import re
import time
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from typing import Protocol
from urllib.error import HTTPError
from urllib.parse import urlsplit

import pyoxigraph
from SPARQLWrapper import JSON, POST, SPARQLWrapper
from SPARQLWrapper.SPARQLExceptions import SPARQLWrapperException

from recallscope.config.base import is_url
from recallscope.config.dataset import Requests
from recallscope.errors import RecallscopeError
from recallscope.keys import digest
from recallscope.progress import Progress
from recallscope.reading.sources import Source
from recallscope.services import downloads
from recallscope.services.downloads import (
    TRANSIENT_STATUSES,
    TransientError,
    retry_after,
    user_agent,
    with_retries,
)
from recallscope.tables.store import Store

log = logging.getLogger(__name__)
Bindings = dict[str, str]
"""The bound variables. A blank node, whose name means nothing, is the empty string."""
KEYS = "%KEYS%"
"""Where a query for `lookup` takes its batch of terms, as in `VALUES ?key { %KEYS% }`."""
RdfTerm = pyoxigraph.NamedNode | pyoxigraph.Literal
_TIMED_OUT = re.compile(r"TimeoutException|timed out", re.IGNORECASE)  # Blazegraph, QLever
_LONGEST_PAUSE_AT_SPLIT = 120  # seconds; a longer one is left to `with_retries`
_RDF_SUFFIXES = ".ttl, .nt, .nq, .trig, .n3, .rdf or .jsonld"


class Graph(Protocol):
    def select(self, query: str) -> list[Bindings]: ...

    def lookup(self, query: str, keys: Iterable[RdfTerm], what: str) -> Iterator[Bindings]:
        """The rows of a query for any number of values of its variable `key`, in no particular order."""


def open_graph(place: str, requests: Requests, store: Store) -> Graph:
    return Endpoint(place, requests, store) if is_url(place) else LocalGraph(place)


def _filled(query: str, keys: Iterable[RdfTerm]) -> str:
    # pyoxigraph writes each term with its escapes, so no name can become syntax.
    return query.replace(KEYS, " ".join(map(str, keys)))


class LocalGraph:
    _BATCH = 5000

    def __init__(self, path: str) -> None:
        name = Path(path).name.lower()
        form = pyoxigraph.RdfFormat.from_extension(name.removesuffix(".gz").rpartition(".")[2])
        if form is None:
            raise RecallscopeError(f"The graph {path} must be a {_RDF_SUFFIXES} file, gzipped or not.")
        self._store = pyoxigraph.Store()
        with Source(Path(path)).open() as file:
            if file.peek(3).startswith(BOM_UTF8):  # the parser takes bytes, and refuses this
                file.read(3)
            try:
                # Real dumps hold a few IRIs and language tags that a strict parser refuses.
                self._store.load(file, form, base_iri="file:///", lenient=True)
            except SyntaxError as error:
                raise RecallscopeError(f"The graph {path} cannot be read as {form.name}: {error}") from None

    def select(self, query: str) -> list[Bindings]:
        solutions = self._store.query(query, use_default_graph_as_union=self._has_named_graphs())
        assert isinstance(solutions, pyoxigraph.QuerySolutions)
        names = [variable.value for variable in solutions.variables]
        return [
            {
                name: term.value if isinstance(term, RdfTerm) else ""
                for name, term in zip(names, solution, strict=True)
                if term is not None
            }
            for solution in solutions
        ]

    def lookup(self, query: str, keys: Iterable[RdfTerm], what: str) -> Iterator[Bindings]:
        terms = list(dict.fromkeys(keys))
        for start in range(0, len(terms), self._BATCH):
            yield from self.select(_filled(query, terms[start : start + self._BATCH]))

    def _has_named_graphs(self) -> bool:
        return next(self._store.named_graphs(), None) is not None


class _TooHeavy(TransientError):
    """A failure that a smaller query may not meet."""


class Endpoint:
    """One request at a time. Answers are saved by key, not by batch, so none is ever asked for twice."""

    def __init__(self, url: str, requests: Requests, store: Store) -> None:
        self._url, self._requests, self._store = url, requests, store
        self._name = f"The SPARQL endpoint at {urlsplit(url).netloc.rpartition('@')[2]}"

    def select(self, query: str) -> list[Bindings]:
        if query not in self._store:
            rows = with_retries(lambda: self._ask(query), self._name, self._requests.attempts)
            self._store.save([(query, rows)])
        return list(self._store[query])

    def lookup(self, query: str, keys: Iterable[RdfTerm], what: str) -> Iterator[Bindings]:
        terms = list(dict.fromkeys(keys))
        scope = digest(query)
        missing = [term for term in terms if (scope, str(term)) not in self._store]
        progress = Progress(what, len(terms), len(terms) - len(missing))
        size, start = self._requests.batch, 0
        while start < len(missing):
            batch = missing[start : start + size]
            found = self._batch(query, batch)
            if found is None:
                size = (len(batch) + 1) // 2
                continue
            self._store.save(((scope, str(term)), found.get(term.value, [])) for term in batch)
            progress.advance(len(batch))
            start += len(batch)
            size = min(self._requests.batch, size + size // 10 + 1)
        for term in terms:
            yield from self._store[scope, str(term)]

    def _batch(self, query: str, keys: list[RdfTerm]) -> dict[str, list[Bindings]] | None:
        """The rows of each key, or None if the batch should be split."""

        def attempt() -> list[Bindings] | None:
            try:
                return self._ask(_filled(query, keys))
            except _TooHeavy as error:
                if len(keys) == 1 or (error.wait or 0) > _LONGEST_PAUSE_AT_SPLIT:
                    raise
                log.warning("%s: %s; splitting a batch of %d", self._name, error, len(keys))
                time.sleep(max(error.wait or 0, downloads.FIRST_WAIT))
                return None

        rows = with_retries(attempt, self._name, self._requests.attempts)
        if rows is None:
            return None
        found: dict[str, list[Bindings]] = {}
        for row in rows:
            found.setdefault(row["key"], []).append(row)
        if strays := found.keys() - {key.value for key in keys}:
            log.warning(
                "%s changed the spelling of %s, so their rows are left out", self._name, sorted(strays)
            )
        return found

    def _ask(self, query: str) -> list[Bindings]:
        client = SPARQLWrapper(self._url, returnFormat=JSON, agent=user_agent(self._requests.contact))
        client.setMethod(POST)
        client.setOnlyConneg(True)
        client.setTimeout(self._requests.timeout)
        client.setQuery(query)
        try:
            with client.query().response as response:
                body = response.read()
                web_page = response.headers.get_content_type() == "text/html"
                capped, reached = response.headers["X-SPARQL-MaxRows"], response.url
        except (SPARQLWrapperException, OSError, HTTPException) as error:
            raise self._failure(error) from None
        if reached != self._url:  # urllib follows a redirect without the query
            raise RecallscopeError(f"{self._name} redirects to {reached}. Give the final address as 'graph'.")
        if web_page or body.lstrip().startswith(b"<"):
            raise TransientError("it sent a web page, not query results")
        if capped:  # how Virtuoso says that it left rows out
            raise _TooHeavy(f"it stops at {capped} rows")
        try:
            return [
                {name: "" if term["type"] == "bnode" else term["value"] for name, term in binding.items()}
                for binding in json.loads(body)["results"]["bindings"]
            ]
        except (ValueError, KeyError, TypeError):
            raise _TooHeavy("its answer was cut short") from None

    def _failure(self, error: Exception) -> Exception:
        # SPARQLWrapper replaces some HTTP errors with its own, which lack the headers.
        status = error if isinstance(error, HTTPError) else error.__context__
        if not isinstance(status, HTTPError):
            late = isinstance(getattr(error, "reason", error), TimeoutError | IncompleteRead)
            return (_TooHeavy if late else TransientError)(str(error) or type(error).__name__)
        said = str(error) if status is not error else _body(status)
        wait = retry_after(status.headers["Retry-After"])
        timed_out = status.code in (429, 500) and _TIMED_OUT.search(said)
        if status.code in (413, 414, 504) or timed_out:
            return _TooHeavy(f"status {status.code}", wait)
        if status.code in TRANSIENT_STATUSES:
            return TransientError(f"status {status.code}", wait)
        advice = {
            400: f"It does not accept the query: {' '.join(said.split())[-300:]}",
            403: "Check dataset.requests.contact. After too many requests, Wikimedia refuses for a day.",
        }.get(status.code, "Check the address given as 'graph'.")
        return RecallscopeError(f"{self._name} answered with status {status.code}. {advice}")


def _body(error: HTTPError) -> str:
    try:
        return error.read().decode(errors="replace")
    except (OSError, HTTPException):
        return ""
