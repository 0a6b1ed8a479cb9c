"""Files on disk or in a zip, compressed or not, as bytes and as text."""

import json
import logging
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from io import BufferedReader, TextIOWrapper
from pathlib import Path, PurePosixPath
from typing import Any

import chardet
from xopen import xopen

from recallscope.errors import RecallscopeError

log = logging.getLogger(__name__)

MAX_BYTES = 200_000_000
TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")
UNPACKING_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@dataclass(frozen=True)
class Source:
    path: Path
    member: str | None = None
    """Its name within the zip at `path`."""

    def __str__(self) -> str:
        return f"{self.path} ({self.member})" if self.member else str(self.path)

    @property
    def name(self) -> PurePosixPath:
        return PurePosixPath(self.member or self.path.as_posix())

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name.name.lower().removesuffix(".gz")).suffix

    def beside(self, name: str) -> "Source | None":
        """The file of that name in the same folder, if there is one."""
        if self.member is None:
            return Source(self.path.with_name(name)) if self.path.with_name(name).is_file() else None
        wanted = Source(self.path, str(self.name.with_name(name)))
        return wanted if wanted in _members(self.path) else None

    @contextmanager
    def open(self) -> Iterator[Any]:
        """Its unpacked bytes, as a stream. Whatever fails in the block is taken for a fault of the file."""
        try:
            with ExitStack() as stack:
                raw: Any = stack.enter_context(self.path.open("rb", 0))
                if self.member:
                    raw = stack.enter_context(zipfile.ZipFile(raw).open(self.member))
                raw.name = ""  # xopen then goes by the content, and names often mislead
                yield stack.enter_context(xopen(BufferedReader(raw), "rb", threads=0))
        except RecallscopeError:
            raise
        except Exception as error:  # each decompressor has its own kinds
            raise RecallscopeError(f"{self} cannot be read: {error}.") from None

    @contextmanager
    def lines(self) -> Iterator["TextIOWrapper[Any]"]:
        """Unicode text of any size. JSON's rule tells UTF-8, 16 and 32 apart by their first bytes."""
        with self.open() as file:
            yield TextIOWrapper(file, json.detect_encoding(file.peek(4)))

    def read(self) -> bytes:
        with self.open() as file:
            data: bytes = file.read(MAX_BYTES + 1)
        check_size(self, len(data))
        return data


def check_size(source: Source, size: int) -> None:
    if size > MAX_BYTES:
        raise RecallscopeError(
            f"{source} holds more than the limit of {MAX_BYTES / 1e6:g} MB. Keep only the rows that you need."
        )


def _is_bundle(path: Path) -> bool:
    """Whether it holds files: a folder, or a zip that is not a workbook."""
    if path.is_dir():
        return True
    is_zip = path.suffix.lower() == ".zip" or zipfile.is_zipfile(path)
    return is_zip and not {"[Content_Types].xml", "mimetype"} & {each.member for each in _members(path)}


def tables_in(path: Path) -> list[Source]:
    """The tables in a folder or a zip, or the file itself."""
    if not _is_bundle(path):
        return [Source(path)]
    if path.is_dir():
        files = {Source(file): file.relative_to(path) for file in sorted(path.rglob("*")) if file.is_file()}
    else:
        files = {source: Path(source.name) for source in _members(path)}
    return [
        source
        for source, inner in files.items()
        if source.suffix in TABLE_SUFFIXES
        and not any(part.startswith((".", "__MACOSX", "~$")) for part in inner.parts)
    ]


def only_table(path: Path) -> Source:
    """A file, or the one table in a folder or a zip."""
    tables = tables_in(path)
    if len(tables) != 1:
        names = ", ".join(table.name.name for table in tables[:8]) or "none"
        raise RecallscopeError(f"{path} should hold one table, but holds: {names}. Name the file itself.")
    return tables[0]


def decode(source: Source, data: bytes) -> str:
    found = chardet.detect(data, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS, compat_names=False)
    try:
        text = data.decode(found["encoding"] or "utf-8").replace("\ufeff", "")
    except UnicodeError:
        text = None
    western = found["encoding"] == "cp1252" and not data.isascii()
    # Bytes that are partly UTF-8 pass as Windows-1252, with their names garbled.
    if text is None or "\0" in text or (western and not data.decode("utf-8", "ignore").isascii()):
        raise RecallscopeError(
            f"{source} is not text in UTF-8, UTF-16 or Windows-1252, or mixes them. Save it as UTF-8."
        )
    if western:
        words = dict.fromkeys(word for word in re.findall(r"[^\s,;]+", text) if not word.isascii())
        log.warning("%s is read as Windows-1252. Check these words: %s", source, " ".join(list(words)[:5]))
    return text


def _members(path: Path) -> list[Source]:
    try:
        with zipfile.ZipFile(path) as archive:
            return [Source(path, name) for name in sorted(archive.namelist())]
    except UNPACKING_ERRORS as error:
        raise RecallscopeError(f"{path} cannot be read: {error}.") from None
