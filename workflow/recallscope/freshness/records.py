"""What each finished job was given and what it made. They lie in the results folder, so a copy has them."""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from recallscope.keys import digest
from recallscope.services.digests import SETTLED_SECONDS, file_digest
from recallscope.tables.files import check_format, write_text

FORMAT_VERSION = 1


class Stamp(NamedTuple):
    file: str
    """A digest of its bytes."""
    content: str
    """A digest of all that a job can take from it. That leaves out a table's provenance."""


class RecordedInput(NamedTuple):
    role: str
    """Its name among the rule's inputs."""
    name: str
    """Its path in the results folder if a job made it, and else its file name."""
    made: bool
    stamp: Stamp | None


class Recipe(BaseModel):
    """All that decides a job's results."""

    edition: int
    script: str | None
    settings: dict[str, Any]
    inputs: list[RecordedInput]

    def change_from(self, earlier: "Recipe") -> str:
        """The first difference in words. Empty if there is none."""
        if self.edition != earlier.edition:
            return "another release of recallscope made its results"
        for key, was, now in _differences(earlier.settings, self.settings):
            return f"the setting {key} was {was}, and is {now}"
        if self.script != earlier.script:
            return "its script has changed"
        if [each[:3] for each in self.inputs] != [each[:3] for each in earlier.inputs]:
            return "it has other input files"
        changed = [now.name for now, was in zip(self.inputs, earlier.inputs, strict=True) if now != was]
        return f"{changed[0]} has changed" if changed else ""

    def without_provenance(self) -> "Recipe":
        inputs = [each._replace(stamp=each.stamp and each.stamp._replace(file="")) for each in self.inputs]
        return self.model_copy(update={"inputs": inputs})


class JobRecord(BaseModel):
    format_version: int = FORMAT_VERSION
    recipe: Recipe
    outputs: dict[str, Stamp]
    """By their paths in the results folder."""


class JobRecords:
    """Those of one results folder, by key: a job's rule, then its wildcards, as a path."""

    def __init__(self, results: Path) -> None:
        self._folder = results / "records"
        self.by_key: dict[str, JobRecord] = {}
        for path in sorted(self._folder.rglob("*.json")):
            if record := _read(path):
                self.by_key[path.relative_to(self._folder).as_posix().removesuffix(".json")] = record

    def save(self, key: str, record: JobRecord) -> None:
        write_text(self._folder / f"{key}.json", record.model_dump_json())
        self.by_key[key] = record

    def forget(self, key: str) -> None:
        (self._folder / f"{key}.json").unlink(missing_ok=True)
        self.by_key.pop(key, None)


def bytes_digest(path: Path) -> str | None:
    """Of a file, or of all the files in a folder. None if there is neither."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        return digest({file.relative_to(path).as_posix(): file_digest(file) for file in files})
    if not path.is_file():
        return None
    state = path.stat()
    if time.time() - state.st_ctime < SETTLED_SECONDS:
        return file_digest(path)
    return _remembered_digest(path, state.st_ino, state.st_ctime_ns)


@cache
def _remembered_digest(path: Path, *state: int) -> str:
    """Thousands of jobs may share an input."""
    return file_digest(path)


def content_digest(path: Path) -> str | None:
    """Of a table's columns and rows, without the footer that holds its provenance. Of other files, whole."""
    try:
        columns = pq.read_schema(path).to_string(show_schema_metadata=False, truncate_metadata=False)
    except (OSError, pa.ArrowException):
        return bytes_digest(path)
    with path.open("rb") as file:
        end = file.seek(-8, os.SEEK_END)
        left, found = end - int.from_bytes(file.read(4), "little"), hashlib.sha256(columns.encode())
        file.seek(0)
        while left > 0 and (block := file.read(min(left, 2**20))):
            found.update(block)
            left -= len(block)
    return found.hexdigest()


def _read(path: Path) -> JobRecord | None:
    """None if it is damaged. Its job then runs again."""
    try:
        stored = json.loads(path.read_bytes())
        check_format(path, stored["format_version"], FORMAT_VERSION)
        return JobRecord.model_validate(stored)
    except (ValueError, KeyError, TypeError, ValidationError):
        return None


def _differences(was: Any, now: Any, key: str = "") -> Iterator[tuple[str, str, str]]:
    if isinstance(was, Mapping) and isinstance(now, Mapping):
        for name in sorted({*was, *now}):
            yield from _differences(was.get(name, ...), now.get(name, ...), f"{key}.{name}".lstrip("."))
    elif was != now:
        before, after = ("not set" if each is ... else f"{json.dumps(each):.80}" for each in (was, now))
        yield key, before, after
