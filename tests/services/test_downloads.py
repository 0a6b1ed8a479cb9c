from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from recallscope.errors import RecallscopeError
from recallscope.services.downloads import StatusError, download, fetch, retry_after
from tests.scripted_server import Answer, in_turn, record_pauses, serving

CONTENT = b"0123456789" * 1000
FAULTS = [
    Answer(status=429, headers={"Retry-After": 17}),
    Answer(status=504),
    Answer(CONTENT, fault="truncated"),
    Answer(fault="dropped"),
]


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    return record_pauses(monkeypatch)


def test_a_download_outlasts_faults_and_is_made_once(tmp_path, pauses):
    with serving(in_turn(*FAULTS, Answer(CONTENT))) as server:
        paths = {download(f"{server.url}/data/items.zip?v=2", tmp_path) for _ in range(2)}
    assert [(path.name, path.read_bytes()) for path in paths] == [("items.zip", CONTENT)]
    assert len(server.requests) == 5
    assert pauses == [17, 2, 4, 8]


def test_a_fetch_outlasts_faults_and_sends_its_headers_and_body():
    with serving(in_turn(*FAULTS, Answer(CONTENT))) as server:
        assert fetch(server.url, {"User-Agent": "mine"}, b"query") == CONTENT
    assert {(each.headers["User-Agent"], each.body) for each in server.requests} == {("mine", b"query")}


@pytest.mark.parametrize(
    ("answer", "message", "requests"),
    [
        (Answer(CONTENT, fault="truncated"), "failed 6 times", 6),
        (Answer(status=404), "status 404", 1),
        (Answer(b"<p>Sign in", headers={"Content-Type": "text/html"}), "is a web page", 1),
        (Answer(status=429, headers={"Retry-After": 7200}), "120 minutes", 1),
    ],
)
def test_a_failed_download_says_why_and_leaves_no_file(tmp_path, answer, message, requests):
    with serving(in_turn(answer)) as server, pytest.raises(RecallscopeError, match=message) as raised:
        download(f"{server.url}/items.csv?token=hidden", tmp_path)
    assert "hidden" not in str(raised.value)
    assert len(server.requests) == requests
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_download_follows_a_redirect(tmp_path):
    with serving(in_turn(Answer(status=302, headers={"Location": "/there"}), Answer(CONTENT))) as server:
        assert download(f"{server.url}/items.csv", tmp_path).read_bytes() == CONTENT


def test_callers_can_tell_which_status_it_was():
    with serving(in_turn(Answer(status=403))) as server, pytest.raises(StatusError) as raised:
        fetch(server.url)
    assert raised.value.status == 403


def test_retry_after_is_seconds_or_a_date():
    assert [retry_after(text) for text in ("3", " 0.5", None, "soon", "-1")] == [3, 0.5, None, None, None]
    assert retry_after("Sat, 01 Jan 2000 00:00:00 GMT") == 0
    assert 3000 < retry_after(format_datetime(datetime.now(UTC) + timedelta(hours=1))) <= 3600
