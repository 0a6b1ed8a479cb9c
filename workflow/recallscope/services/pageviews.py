"""A year of English Wikipedia page views, from Wikimedia's REST service."""

import calendar
import json
import time
from collections.abc import Collection
from datetime import date, timedelta
from typing import Any
from urllib.parse import quote

from recallscope.config.dataset import Requests, is_wikimedia
from recallscope.errors import RecallscopeError
from recallscope.progress import Progress
from recallscope.services.downloads import StatusError, TransientError, fetch_once, user_agent, with_retries
from recallscope.tables.store import Store

Month = tuple[int, int]
_SECONDS_BETWEEN_REQUESTS = 60 / 180  # Wikimedia allows 200 a minute
_DAYS_TO_PUBLISH = 5


def twelve_months(last: str | None, today: date) -> list[Month]:
    published = (today - timedelta(_DAYS_TO_PUBLISH)).replace(day=1) - timedelta(1)
    year, month = map(int, last.split("-")) if last else (published.year, published.month)
    return [(index // 12, index % 12 + 1) for index in range(year * 12 + month - 12, year * 12 + month)]


class PageViews:
    def __init__(self, url: str, months: list[Month], requests: Requests, store: Store) -> None:
        self._url, self._months, self._requests, self._store = url.rstrip("/"), months, requests, store
        self._pause = _SECONDS_BETWEEN_REQUESTS if is_wikimedia(url) else 0.0

    def monthly_tops(self) -> list[dict[str, int]]:
        """Each month's most viewed titles, with their views."""
        tops = []
        for year, month in self._months:
            items = self._items(
                f"top/en.wikipedia.org/all-access/{year}/{month:02}/all-days", absent_is_zero=False
            )
            if not items:
                raise RecallscopeError(
                    f"There are no page views for {year}-{month:02}. Check dataset.popularity.last_month."
                )
            tops.append(
                {entry["article"].replace("_", " "): entry["views"] for entry in items[0]["articles"]}
            )
        return tops

    def totals(self, titles: Collection[str]) -> dict[str, int]:
        """Each title's views by people over the months, at one request a title."""
        first, last = self._months[0], self._months[-1]
        span = f"{first[0]}{first[1]:02}01/{last[0]}{last[1]:02}{calendar.monthrange(*last)[1]}"
        progress = Progress("Articles' page views", len(titles))
        totals = {}
        for title in titles:
            article = quote(title.replace(" ", "_"), safe="")
            path = f"per-article/en.wikipedia.org/all-access/user/{article}/monthly/{span}"
            totals[title] = sum(item["views"] for item in self._items(path, absent_is_zero=True))
            progress.advance()
        return totals

    def _items(self, path: str, absent_is_zero: bool) -> Any:
        url = f"{self._url}/{path}"
        headers = {"User-Agent": user_agent(self._requests.contact)}

        def attempt() -> Any:
            time.sleep(self._pause)
            try:
                return json.loads(fetch_once(url, headers))["items"]
            except (ValueError, KeyError, TypeError):
                raise TransientError("its answer was cut short, or is not page views") from None
            except StatusError as error:
                if error.status != 404:
                    raise
                return []

        if url in self._store:
            return self._store[url]
        items = with_retries(attempt, "The page view service", self._requests.attempts)
        if items or absent_is_zero:  # a month may yet be published
            self._store.save([(url, items)])
        return items
