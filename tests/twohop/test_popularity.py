import gzip
import json
import time
from datetime import date
from urllib.parse import unquote

import numpy as np
import pytest

from recallscope.config.dataset import Popularity, Requests
from recallscope.errors import RecallscopeError
from recallscope.services.pageviews import twelve_months
from recallscope.tables.store import Store
from recallscope.twohop.data.popularity import popular_items
from tests.graphs import serving, turtle, wikidata

TITLES = [f"AC/DC? album {number}" for number in range(40)]
VIEWS = np.random.default_rng(0).integers(1, 300, (40, 12)) * np.arange(1, 41)[:, None]
LISTED = 15


@pytest.fixture
def graph(tmp_path):
    pages = "".join(
        f'[] schema:about wd:Q{n} ; schema:isPartOf <https://en.wikipedia.org/> ; schema:name "{title}"@en .'
        for n, title in enumerate(TITLES)
    )
    facts = "wd:Q1 wdt:P17 wd:Q2 . wd:Q3 wdt:P17 wd:Q2 . wd:Q2 wdt:P36 wd:Q4 . wd:Q9 owl:sameAs wd:Q3 ."
    return wikidata(turtle(tmp_path, pages + facts))


def ranked(graph, cache=None, **settings):
    return popular_items(graph, ["P17", "P36"], Popularity(**settings), Requests(), Store(cache))


def page_view_service(seen):
    """Stands in for Wikimedia's, for the year 2025. Every third answer fails."""

    def respond(request):
        seen.append(request.path)
        parts = request.path.split("/")[2:]
        if len(seen) % 3 == 0:
            return request.reply(200, b'{"items": [') if len(seen) % 2 else request.reply(429, Retry_After=1)
        if parts[0] == "per-article":
            assert parts[1:4] + parts[5:] == [
                "en.wikipedia.org",
                "all-access",
                "user",
                "monthly",
                "20250101",
                "20251231",
            ]
            items = [{"views": int(n)} for n in VIEWS[TITLES.index(unquote(parts[4]).replace("_", " "))]]
        elif parts[3] == "2025":
            month = VIEWS[:, int(parts[4]) - 1]
            top = [(TITLES[n].replace(" ", "_"), int(month[n])) for n in np.argsort(-month)[:LISTED]]
            items = [{"articles": [{"article": a, "views": n} for a, n in [("Main_Page", 10**9), *top]]}]
        else:
            return request.reply(404)
        return request.reply(200, json.dumps({"items": items}).encode())

    return serving(respond)


def test_views_are_the_years_true_totals_and_are_asked_for_once(graph, tmp_path, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    totals, seen = VIEWS.sum(axis=1), []
    with page_view_service(seen) as url:
        settings = {
            "measure": "views",
            "views_url": url,
            "last_month": "2025-12",
            "cut": "entities",
            "top": 8,
        }
        found = ranked(graph, tmp_path / "cache", **settings)
        asked = len(seen)
        assert ranked(graph, tmp_path / "cache", **settings) == found
        assert len(seen) == asked
        with pytest.raises(RecallscopeError, match="no page views for 2026-01"):
            ranked(graph, **(settings | {"last_month": "2026-01"}))
    assert list(found.items()) == [(f"Q{n}", totals[n]) for n in np.argsort(-totals)[:8]]


@pytest.mark.parametrize(
    ("last", "today", "ends"),
    [
        (None, date(2026, 12, 25), [(2025, 12), (2026, 11)]),
        (None, date(2026, 1, 2), [(2024, 12), (2025, 11)]),
        ("2024-12", date(2026, 1, 2), [(2024, 1), (2024, 12)]),
    ],
    ids=["latest", "not yet published", "given"],
)
def test_twelve_months(last, today, ends):
    months = twelve_months(last, today)
    assert (len(months), months[::11]) == (12, ends)


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_qrank_keeps_the_best_and_follows_redirects(graph, tmp_path, pack):
    (tmp_path / "qrank").write_bytes(
        pack(b"\xef\xbb\xbfEntity,QRank\r\nQ4,1\r\nQ1,50\r\nQ9,70\r\n\r\nQ2,60\r\n")
    )
    found = ranked(graph, measure="qrank", qrank=str(tmp_path / "qrank"), pool=3)
    assert list(found.items()) == [("Q3", 70), ("Q2", 60), ("Q1", 50)]


@pytest.mark.parametrize(
    ("text", "message"), [("a,b\n", "first line"), ("Entity,QRank\nQ1,5\nQ2,x\n", "line 3")]
)
def test_a_wrong_qrank_file_is_explained(graph, tmp_path, text, message):
    (tmp_path / "qrank").write_text(text)
    with pytest.raises(RecallscopeError, match=message):
        ranked(graph, measure="qrank", qrank=str(tmp_path / "qrank"))


def test_auto_takes_sitelinks_and_else_degree(graph, tmp_path):
    assert list(ranked(graph).items()) == [("Q2", 3), ("Q1", 1), ("Q3", 1), ("Q4", 1)]
    with pytest.raises(RecallscopeError, match="no sitelink counts"):
        ranked(graph, measure="sitelinks")
    linked = wikidata(
        turtle(tmp_path, "wd:Q1 wdt:P17 wd:Q2 ; wikibase:sitelinks 9 . wd:Q2 wikibase:sitelinks 7 .")
    )
    assert ranked(linked) == {"Q1": 9, "Q2": 7}
