"""How well known the items of a graph are."""

import csv
import heapq
import logging
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

from recallscope.config.dataset import Popularity, Requests
from recallscope.errors import RecallscopeError
from recallscope.reading.sources import Source
from recallscope.services.pageviews import PageViews, twelve_months
from recallscope.services.wikidata import Wikidata
from recallscope.tables.store import Store

log = logging.getLogger(__name__)
PopularityScores = dict[str, float]
_QRANK_ROW = re.compile(r"\s*(Q[0-9]+)\s*,\s*([0-9]+)\s*")


def standing(item: str, scores: Mapping[str, float]) -> tuple[float, int, str]:
    """Sorts the most popular first. Among equals the lower id wins, which is the older item."""
    return -scores.get(item, 0), len(item), item


def popular_items(
    graph: Wikidata, relations: Sequence[str], settings: Popularity, requests: Requests, store: Store
) -> PopularityScores:
    """The `pool` most popular items with their popularity, the most popular first."""
    measure = settings.measure
    if measure == "auto":
        measure = "sitelinks" if graph.has_sitelinks() else "degree"
    wanted = (
        min(settings.pool, settings.top) if settings.cut == "entities" and settings.top else settings.pool
    )
    scores: Mapping[str, float]
    if measure == "views":
        months = twelve_months(settings.last_month, datetime.now(UTC).date())
        log.info("Page views from %d-%02d to %d-%02d", *months[0], *months[-1])
        scores = most_viewed(graph, PageViews(settings.views_url, months, requests, store), wanted)
    elif measure == "qrank":
        scores = _top_qrank(graph, settings.qrank or "", wanted)
    elif measure == "sitelinks":
        scores = graph.most_sitelinks(wanted)
    else:
        scores = graph.degrees(relations)
    if not scores:
        lacking = {
            "views": "English Wikipedia sitelinks (schema:about) to the most viewed articles",
            "qrank": "item that the QRank file lists",
            "sitelinks": "sitelink counts (wikibase:sitelinks)",
            "degree": "facts (wdt:) of the relations in dataset.relations",
        }[measure]
        raise RecallscopeError(f"No item can be ranked by {measure}: the graph has no {lacking}.")
    best = heapq.nsmallest(wanted, scores, key=lambda item: standing(item, scores))
    log.info("Starting from the %d most popular of %d items, by %s", len(best), len(scores), measure)
    return {item: float(scores[item]) for item in best}


def most_viewed(graph: Wikidata, views: PageViews, count: int) -> PopularityScores:
    """The year's views of at least the `count` most viewed items among those in any month's top list.

    In a month that does not list an article, it had no more views than the last one listed. That bounds its
    total, and an article that cannot reach the best `count` is not asked about.
    """
    tops = views.monthly_tops()
    floors = [min(top.values(), default=0) for top in tops]
    items = graph.items_titled(sorted({title for top in tops for title in top}))
    least = {title: sum(top.get(title, 0) for top in tops) for title in items}
    most = {
        title: sum(top.get(title, floor) for top, floor in zip(tops, floors, strict=True)) for title in items
    }
    bar = min(heapq.nlargest(count, least.values()), default=0)
    contenders = sorted(title for title in items if most[title] >= bar)
    totals = views.totals([title for title in contenders if not all(title in top for top in tops)])
    return {items[title]: max(least[title], totals.get(title, 0)) for title in contenders}


def _top_qrank(graph: Wikidata, path: str, count: int) -> PopularityScores:
    best = heapq.nlargest(count, _qrank_rows(path), key=lambda row: (row[1], -int(row[0][1:])))
    moved = graph.redirects([item for item, _ in best])
    scores: Counter[str] = Counter()
    for item, rank in best:
        scores[moved.get(item, item)] += rank
    return dict(scores)


def _qrank_rows(path: str) -> Iterator[tuple[str, int]]:
    """Streams the file, which has tens of millions of rows."""
    with Source(Path(path)).lines() as lines:
        rows = csv.reader(lines)
        if [name.strip().lower() for name in next(rows, [])] != ["entity", "qrank"]:
            raise RecallscopeError(f"{path} is not a QRank file: its first line must be 'Entity,QRank'.")
        for row in (row for row in rows if "".join(row).strip()):
            if not (match := _QRANK_ROW.fullmatch(",".join(row))):
                raise RecallscopeError(f"{path}, line {rows.line_num}: expected a row such as 'Q42,1234'.")
            yield match[1], int(match[2])
