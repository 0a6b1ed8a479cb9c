"""A Hugging Face hub on loopback, with the one repository `owner/name`."""

import hashlib
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

from huggingface_hub import constants

from tests.scripted_server import Answer, serving

COMMIT = "c" * 40


@contextmanager
def hub_with(files, monkeypatch, cache, lists=True):
    """A file's content is bytes, or an Answer. Without `lists`, it is a mirror that serves only files."""

    def respond(request):
        path = unquote(urlsplit(request.path).path)
        if "/owner/name" not in path:
            return Answer(status=404, headers={"X-Error-Code": "RepoNotFound"})
        if "/tree/" in path:
            if not lists:
                return Answer(status=404)
            return Answer([{"type": "file", "path": n, "size": len(files[n]), "oid": COMMIT} for n in files])
        if path.startswith("/api/"):
            return Answer({"id": "owner/name", "sha": COMMIT, "siblings": [{"rfilename": n} for n in files]})
        content = files.get(path.partition("/resolve/")[2].partition("/")[2])
        if content is None:
            return Answer(status=404, headers={"X-Error-Code": "EntryNotFound", "X-Repo-Commit": COMMIT})
        if isinstance(content, Answer):
            return content
        return Answer(content, headers={"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(content).hexdigest()})

    with serving(respond) as server:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        yield
