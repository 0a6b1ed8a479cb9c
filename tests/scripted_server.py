"""An HTTP server on loopback that answers as a test tells it to."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@dataclass
class Answer:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    fault: str | None = None  # "dropped" before the headers, or "truncated" in the body


@contextmanager
def serving(respond):
    """Yields the server's `url` and the `requests` that it has had. `respond(request)` gives an Answer."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(path=self.path, headers=self.headers, body=sent)
            requests.append(request)
            answer = respond(request)
            if answer.fault == "dropped":
                return
            raw = isinstance(answer.body, bytes)
            body = answer.body if raw else json.dumps(answer.body).encode()
            headers = {"Content-Type": "application/octet-stream" if raw else "application/json"}
            self.send_response(answer.status)
            for name, value in (headers | {"Content-Length": len(body)} | answer.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body[: len(body) // 2] if answer.fault == "truncated" else body)

        do_GET = do_HEAD = do_POST = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        finally:
            server.shutdown()


def in_turn(*answers):
    """Gives the answers one after another, and the last one from then on."""
    left = list(answers)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


def record_pauses(monkeypatch):
    """The list that gets the pauses between retries, which then take no time."""
    pauses = []
    monkeypatch.setattr("recallscope.services.downloads.time", SimpleNamespace(sleep=pauses.append))
    return pauses
