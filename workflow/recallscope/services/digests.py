"""A file's content as a digest. A large file is read once, and again only when it may have changed."""

import hashlib
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from recallscope.keys import digest
from recallscope.tables.store import Store

_LARGE = 2**24
SETTLED_SECONDS = 2  # a file system's clock may tick this coarsely


def file_digest(path: Path) -> str:
    state = path.stat()
    if state.st_size < _LARGE or time.time() - state.st_ctime < SETTLED_SECONDS:
        return _read_whole(path)
    # A copy can bring along an old mtime, but no program can set the ctime.
    key = state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns
    known = Store(user_cache_path("recallscope") / "digests", digest(str(path.resolve())))
    if key in known:
        return str(known[key])
    found = _read_whole(path)
    with suppress(OSError):  # a home that is full or read-only costs only time
        known.save([(key, found)])
    return found


def _read_whole(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
