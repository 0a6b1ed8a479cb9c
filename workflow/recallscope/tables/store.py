"""Finished work, saved as a job goes, so that no kill and no rerun computes it twice.

Each process appends to a file of its own, which needs no locks and so is safe on a network file system.
Each line carries a checksum: one that was torn or damaged is ignored, and its work is done again.
"""

import json
import logging
import os
import threading
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from recallscope.keys import digest
from recallscope.progress import Progress
from recallscope.tables.files import check_format

FORMAT_VERSION = 1
T = TypeVar("T")
log = logging.getLogger(__name__)


class Store:
    """JSON values by key. `scope` is everything but the key that affects a value.

    With no folder, values are only kept in memory.
    """

    def __init__(self, folder: str | Path | None = None, *scope: Any) -> None:
        self._folder = Path(folder) / digest(*scope) if folder else None
        self._own: Path | None = None
        self._places: dict[str, tuple[Path, int] | str] = {}
        self._lock = threading.Lock()
        for path in sorted(self._folder.glob("*.log")) if self._folder else []:
            self._index(path)

    def __contains__(self, key: Any) -> bool:
        return digest(key) in self._places

    def __getitem__(self, key: Any) -> Any:
        place = self._places[digest(key)]
        if isinstance(place, str):
            return json.loads(place)
        with place[0].open("rb") as file:
            file.seek(place[1])
            return json.loads(file.readline().split(b" ", 3)[3])

    def save(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        texts = {digest(key): json.dumps(value) for key, value in pairs}
        with self._lock:
            if self._folder is None:
                self._places.update(texts)
                return
            self._folder.mkdir(parents=True, exist_ok=True)
            # After a failed write the file may end in half a line, so it is not used again.
            path, self._own = self._own or self._folder / f"{uuid.uuid4().hex}.log", None
            places = {}
            with path.open("ab") as file:
                for name, text in texts.items():
                    places[name] = (path, file.tell())
                    body = f"{FORMAT_VERSION} {name} {text}\n".encode()
                    file.write(b"%08x %s" % (zlib.crc32(body), body))
                file.flush()
                os.fsync(file.fileno())
            self._places.update(places)
            self._own = path

    def complete(
        self,
        items: Sequence[T],
        compute: Callable[[list[T]], Iterable[Any]],
        batch: int,
        what: str,
        key: Callable[[T], Any] = lambda item: item,
    ) -> Iterator[Any]:
        """Each item's value, in order. Those not yet stored are computed now, and saved a batch at a time."""
        distinct = {digest(key(item)): item for item in items}
        missing = [item for name, item in distinct.items() if name not in self._places]
        progress = Progress(what, len(distinct), len(distinct) - len(missing))
        for start in range(0, len(missing), batch):
            part = missing[start : start + batch]
            self.save(zip(map(key, part), compute(part), strict=True))
            progress.advance(len(part))
        return (self[key(item)] for item in items)

    def _index(self, path: Path) -> None:
        offset = 0
        with path.open("rb") as file:
            for line in file:
                if line[:8] == b"%08x" % zlib.crc32(line[9:]):
                    _, version, name, _ = line.split(b" ", 3)
                    check_format(path, int(version), FORMAT_VERSION)
                    self._places[name.decode()] = (path, offset)
                elif line.endswith(b"\n"):
                    log.warning("%s is damaged at byte %d; that work will be done again", path, offset)
                offset += len(line)


Stores = Callable[..., Store]
"""Opens saved work by its name and scope, as `Job.store` does."""
