import gzip
import itertools
import re
import subprocess
import sys
import threading
import time
from contextlib import nullcontext
from urllib.parse import parse_qs
from urllib.request import Request, urlopen

import pytest

from benchmarks.oxigraph import oxigraph_server
from recallscope.bundle import ROOT
from recallscope.config.dataset import Dataset
from recallscope.errors import RecallscopeError
from tests.graphs import DEMO, candidates, serving, wikidata

FEW = {"relations": ["P17", "P27", "P36", "P50"], "requests": {"batch": 25}}
FAULTS = {
    "429": lambda request, answer: request.reply(429, Retry_After=7),
    "429 for a timeout": lambda request, answer: request.reply(429, b"Operation timed out"),
    "500": lambda request, answer: request.reply(500, b"oops"),
    "500 for a timeout": lambda request, answer: request.reply(500, b"java.util.concurrent.TimeoutException"),
    "503": lambda request, answer: request.reply(503),
    "504": lambda request, answer: request.reply(504),
    "truncated": lambda request, answer: request.reply(200, answer[:-3]),
    "cut in transit": lambda request, answer: request.reply(200, answer[:20], Content_Length=len(answer)),
    "empty": lambda request, answer: request.reply(200),
    "html": lambda request, answer: request.reply(200, b"<html>Sorry</html>", Content_Type="text/html"),
    "dropped": lambda request, answer: None,
}


@pytest.fixture(scope="module")
def server():
    with oxigraph_server(DEMO) as url:
        yield url


@pytest.fixture(scope="module")
def expected():
    return candidates(DEMO, **FEW)


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(time, "sleep", taken.append)
    return taken


def forward(request, server):
    headers = {name: request.headers[name] for name in ("Content-Type", "Accept")}
    with urlopen(Request(server, request.body, headers)) as response:
        return response.read()


def query_of(request):
    return parse_qs(request.body.decode())["query"][0]


def asked_for(query):
    """Each key of a query, with the rest of the query; or the query, if it has no keys."""
    keys = re.search(r"VALUES \?key \{(.*?)\}", query)
    return [(query.replace(keys[1], ""), key) for key in keys[1].split()] if keys else [query]


def test_a_server_gives_the_chains_of_the_file(server):
    assert candidates(server) == candidates(DEMO)


def test_a_server_gives_the_chains_of_the_real_sample(real_data):
    sample = real_data / "wikidata-sample.ttl.gz"
    with oxigraph_server(sample) as url:
        served = candidates(url, requests={"batch": 2000})
    assert served == candidates(sample)
    assert len({chain.pair for chain in served[0][:4550]}) >= 150


@pytest.mark.parametrize("names", [*([name] for name in FAULTS), list(FAULTS)], ids=[*FAULTS, "all"])
def test_faults_change_nothing(server, expected, pauses, names):
    plan = itertools.cycle([step for name in names for step in (name, None, None)])

    def respond(request):
        answer, fault = forward(request, server), next(plan)
        FAULTS[fault](request, answer) if fault else request.reply(200, answer)

    with serving(respond) as url:
        assert candidates(url, **FEW) == expected
    assert len(pauses) >= len(names)
    assert (7 in pauses) == ("429" in names)


@pytest.mark.parametrize("fault", ["429 for a timeout", "500 for a timeout", "504", "truncated"])
def test_a_batch_that_always_times_out_is_split(server, expected, pauses, fault):
    def respond(request):
        answer = forward(request, server)
        FAULTS[fault](request, answer) if len(asked_for(query_of(request))) > 13 else request.reply(
            200, answer
        )

    with serving(respond) as url:
        assert candidates(url, **FEW) == expected


def test_a_batch_that_gets_no_answer_is_split(server, pauses):
    done = threading.Event()

    def respond(request):
        done.wait() if len(asked_for(query_of(request))) > 1 else request.reply(200, forward(request, server))

    with serving(respond) as url:
        try:
            assert wikidata(url, timeout=1).descriptions(["Q17", "Q38"]) == {}
        finally:
            done.set()


def test_a_kill_repeats_no_finished_request(server, expected, tmp_path):
    finished, stuck, killed = [], threading.Event(), threading.Event()

    def respond(request):
        if len(finished) == 12 and not killed.is_set():
            stuck.set()
            killed.wait()
            return
        finished.append(query_of(request))
        request.reply(200, forward(request, server))

    with serving(respond) as url:
        code = f"from tests.graphs import candidates; candidates({url!r}, {str(tmp_path)!r}, **{FEW!r})"
        with subprocess.Popen([sys.executable, "-c", code], cwd=ROOT) as run:
            reached = stuck.wait(120)
            run.kill()
        killed.set()
        assert reached
        assert candidates(url, tmp_path, **(FEW | {"requests": {"batch": 40}})) == expected
        total = len(finished)
        assert candidates(url, tmp_path, **FEW) == expected
    assert len(finished) == total > 12
    asked = [key for query in finished for key in asked_for(query)]
    assert len(asked) == len(set(asked))


def test_requests_carry_the_contact_and_standard_sparql(server):
    seen = []

    def respond(request):
        seen.append((request.headers["User-Agent"], query_of(request)))
        request.reply(200, forward(request, server))

    with serving(respond) as url:
        candidates(url, relations=["P17", "P36"], requests={"contact": "me@example.org"})
    assert all(re.fullmatch(r"recallscope/\S+ \(me@example.org\)", agent) for agent, _ in seen)
    assert not any(re.search("SERVICE|ORDER BY|hint:|bd:", query) for _, query in seen)


@pytest.mark.parametrize(
    ("status", "message", "requests"),
    [
        (400, "does not accept", 1),
        (403, "contact", 1),
        (404, "Check the address", 1),
        (503, "failed 3 times", 3),
    ],
)
def test_a_lasting_failure_is_explained(pauses, status, message, requests):
    seen = []
    with (
        serving(lambda request: seen.append(1) or request.reply(status, b"no")) as url,
        pytest.raises(RecallscopeError, match=message),
    ):
        wikidata(url, attempts=3).has_sitelinks()
    assert len(seen) == requests


def test_a_redirect_names_the_final_address():
    def respond(request):
        request.reply(200) if request.path == "/new" else request.reply(301, Location="/new")

    with serving(respond) as url, pytest.raises(RecallscopeError, match=r"redirects to \S+/new"):
        wikidata(url).has_sitelinks()


def test_a_silent_row_limit_is_noticed(server):
    def respond(request):
        if "COUNT" not in query_of(request):
            request.body += b"+LIMIT+3"
        request.reply(200, forward(request, server))

    with serving(respond) as url, pytest.raises(RecallscopeError, match=r"sent 3 of the \d+ facts of P36"):
        wikidata(url).degrees(["P36"])


@pytest.mark.parametrize(
    ("graph", "settings", "key"),
    [
        ("https://query.wikidata.org/sparql", {}, "dataset.requests.contact"),
        ("graph.ttl", {"popularity": {"measure": "views"}}, "dataset.requests.contact"),
        (
            "https://query-next.wikidata.org/sparql",
            {"popularity": {"measure": "degree"}, "requests": {"contact": "me@example.org"}},
            "dataset.popularity.measure",
        ),
        ("https://me:word@example.org/sparql", {}, "graph"),
        ("https://query.wikidata.org/sparql", {"requests": {"contact": "https://example.org/me"}}, ""),
        ("https://example.org/wikidata.org", {}, ""),
    ],
)
def test_settings_are_held_to_wikimedias_rules(graph, settings, key):
    with pytest.raises((ValueError, RecallscopeError), match=f"^{key}:") if key else nullcontext():
        Dataset(**settings).check_graph(graph)
        Dataset(**settings).check_contact(graph)


@pytest.mark.parametrize("name", ["g.ttl.gz", "G.TTL.GZ", "g.ttl"])
def test_a_file_may_be_gzipped_and_have_a_byte_order_mark(tmp_path, expected, name):
    content = b"\xef\xbb\xbf" + DEMO.read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / name).write_bytes(gzip.compress(content) if name.lower().endswith("gz") else content)
    assert candidates(tmp_path / name, **FEW) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.csv", b"a,b", "must be a .ttl"),
        ("g.ttl", b"\n\nwd:Q1 is broken", "line 3"),
        ("g.ttl.gz", gzip.compress(DEMO.read_bytes())[:-200], "cannot be read"),
        ("g.ttl", b"", "no facts"),
    ],
    ids=["suffix", "syntax", "cut short", "empty"],
)
def test_an_unusable_file_is_explained(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(RecallscopeError, match=message):
        candidates(tmp_path / name)
