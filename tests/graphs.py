"""Small graphs, the data set that follows from one, and loopback servers that misbehave."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from recallscope.bundle import ROOT
from recallscope.config.dataset import Dataset
from recallscope.services.sparql import open_graph
from recallscope.services.wikidata import Wikidata
from recallscope.tables.store import Store
from recallscope.twohop.data.chains import find_chains, sampling_order
from recallscope.twohop.data.data_set import write_data_set
from recallscope.twohop.data.facts import Attrition
from recallscope.twohop.data.popularity import popular_items
from recallscope.twohop.data.questions import TemplateWriter
from recallscope.twohop.data.wording import bundled_wordings

DEMO = ROOT / "config" / "demo" / "graph.ttl"
PREFIXES = """
@prefix wd: <http://www.wikidata.org/entity/> .
@prefix wdt: <http://www.wikidata.org/prop/direct/> .
@prefix p: <http://www.wikidata.org/prop/> .
@prefix ps: <http://www.wikidata.org/prop/statement/> .
@prefix pq: <http://www.wikidata.org/prop/qualifier/> .
@prefix wikibase: <http://wikiba.se/ontology#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix schema: <http://schema.org/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""


def turtle(folder, text):
    path = folder / "graph.ttl"
    path.write_text(PREFIXES + text, encoding="utf-8")
    return path


def wikidata(place, cache=None, **requests):
    return Wikidata(open_graph(str(place), Dataset(requests=requests).requests, Store(cache)))


def candidates(place, cache=None, seed=0, **settings):
    """The ordered candidates, and the attrition so far."""
    dataset, attrition = Dataset(**settings), Attrition()
    graph = wikidata(place, cache, **settings.get("requests", {}))
    scores = popular_items(graph, dataset.relations, dataset.popularity, dataset.requests, Store(cache))
    chains = find_chains(graph, dataset.relations, scores, dataset.popularity, attrition)
    return sampling_order(chains, seed), attrition


def data_set(place, size=30, **settings):
    chains, attrition = candidates(place, **settings)
    return write_data_set(chains, size, TemplateWriter(bundled_wordings(), 6), attrition)


def removed(attrition):
    return {row["step"]: row["removed"] for row in attrition.rows if row["removed"]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        self.server.respond(self)

    do_POST = do_GET

    def reply(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content_Length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving(respond):
    """The address of a loopback server that calls `respond(handler)` for each request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.respond = respond
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/service"
        finally:
            server.shutdown()
