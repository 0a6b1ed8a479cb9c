"""Fetching over HTTP, and trying again when a service fails for a moment."""

import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, TypeVar
from urllib.parse import urlsplit

import tenacity

from recallscope import __version__
from recallscope.config.base import is_url
from recallscope.errors import RecallscopeError
from recallscope.keys import digest
from recallscope.tables.files import atomic

if TYPE_CHECKING:
    from httpx2 import Response

T = TypeVar("T")
log = logging.getLogger(__name__)

TRANSIENT_STATUSES = frozenset({408, 429, 500, 502, 503, 504})
ATTEMPTS = 6
FIRST_WAIT = 1.0
_LONGEST_WAIT = 900
_TIMEOUT = 70


class TransientError(Exception):
    """A failure that may pass. `wait` is the pause that the service asked for, in seconds."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class StatusError(RecallscopeError):
    """An answer that asking again would not change, such as 404."""

    def __init__(self, url: str, status: int) -> None:
        super().__init__(f"{_shown(url)} answered with status {status}.")
        self.status = status


def user_agent(contact: str | None = None) -> str:
    return f"recallscope/{__version__}" + (f" ({contact})" if contact else "")


def retry_after(header: str | None) -> float | None:
    """The seconds that a Retry-After header asks for, be it a number or a date."""
    text = (header or "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    try:
        moment = parsedate_to_datetime(text)
    except ValueError:
        return None
    return max(0.0, (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds())


def with_retries(call: Callable[[], T], what: str, attempts: int = ATTEMPTS) -> T:
    """The result of `call`, which is made again, after a growing pause, when it raises TransientError."""

    def pause(state: tenacity.RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        asked = getattr(error, "wait", None)
        if asked is not None and asked > _LONGEST_WAIT:
            raise RecallscopeError(f"{what} asks for a pause of {asked / 60:.0f} minutes. Run again then.")
        return max(asked or 0.0, min(60.0, FIRST_WAIT * 2.0 ** (state.attempt_number - 1)))

    def tell(state: tenacity.RetryCallState) -> None:
        error = state.outcome.exception() if state.outcome else None
        log.warning("%s: %s; trying again in %.0f s", what, error, state.upcoming_sleep)

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(TransientError),
        stop=tenacity.stop_after_attempt(attempts),
        wait=pause,
        sleep=time.sleep,
        before_sleep=tell,
        reraise=True,
    )
    try:
        return retrying(call)
    except TransientError as error:
        raise RecallscopeError(
            f"{what} failed {attempts} times ({error}). Finished work is saved: run again later."
        ) from None


def fetch(url: str, headers: Mapping[str, str] | None = None, body: bytes | None = None) -> bytes:
    """The answer to a GET, or to a POST of `body`."""
    return with_retries(lambda: fetch_once(url, headers, body), _shown(url))


def fetch_once(url: str, headers: Mapping[str, str] | None = None, body: bytes | None = None) -> bytes:
    """One attempt of `fetch`, for a caller that checks the answer before it stops trying."""
    with _opened(url, headers, body) as response:
        return response.read()


def download(place: str, folder: str | Path, headers: Mapping[str, str] | None = None) -> Path:
    """The file at a URL, fetched once into `folder` under its own name. A path is returned as it is."""
    if not is_url(place):
        return Path(place)
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(urlsplit(place).path).name).strip(".") or "download"
    target = Path(folder) / digest(place) / name[-150:]

    def once() -> None:
        with atomic(target) as scratch, scratch.open("wb") as file, _opened(place, headers) as response:
            if response.headers.get("Content-Type", "").lower().startswith("text/html"):
                raise RecallscopeError(f"{_shown(place)} is a web page. Give the address of the raw file.")
            file.writelines(response.iter_bytes())

    if not target.exists():
        log.info("Downloading %s", _shown(place))
        with_retries(once, _shown(place))
    return target


@contextmanager
def _opened(url: str, headers: Mapping[str, str] | None, body: bytes | None = None) -> Iterator["Response"]:
    import httpx2  # late: parsing the rules imports this module

    client = httpx2.Client(headers={"User-Agent": user_agent()}, follow_redirects=True)
    method = "GET" if body is None else "POST"
    try:
        with client, client.stream(method, url, content=body, headers=headers, timeout=_TIMEOUT) as response:
            if (status := response.status_code) in TRANSIENT_STATUSES:
                raise TransientError(f"status {status}", retry_after(response.headers.get("Retry-After")))
            if not response.is_success:
                raise StatusError(url, status)
            yield response
    except (httpx2.RequestError, httpx2.InvalidURL) as error:
        raise TransientError(str(error)) from None


def _shown(url: str) -> str:
    """An address without the parts that may hold a key."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
