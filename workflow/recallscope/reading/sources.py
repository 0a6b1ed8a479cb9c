"""Files on disk or in a zip, gzipped or not, as bytes and as text."""

import gzip
import logging
import re
import zipfile
import zlib
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path, PurePosixPath

from charset_normalizer import from_bytes

from recallscope.errors import RecallscopeError

log = logging.getLogger(__name__)

MAX_BYTES = 200_000_000
TABLE_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")
UNPACKING_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)
_WIDE_ENCODINGS = ["utf_16", "utf_32", "utf_16_le", "utf_16_be"]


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

    def read(self) -> bytes:
        try:
            if self.member is None:
                check_size(self, self.path.stat().st_size)
                data = self.path.read_bytes()
            else:
                with zipfile.ZipFile(self.path) as archive:
                    check_size(self, archive.getinfo(self.member).file_size)
                    data = archive.read(self.member)
            if data.startswith(b"\x1f\x8b"):
                data = gzip.GzipFile(fileobj=BytesIO(data)).read(MAX_BYTES + 1)
                check_size(self, len(data))
        except UNPACKING_ERRORS as error:
            raise RecallscopeError(f"{self} cannot be read: {error}.") from None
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
    readable = data.decode("utf-8", "ignore")
    if b"\0" not in data and len(readable.encode()) == len(data):
        return readable.replace("\ufeff", "")
    guess = from_bytes(
        data, cp_isolation=_WIDE_ENCODINGS if b"\0" in data else ["cp1252"], threshold=0.5
    ).best()
    # Bytes that are partly UTF-8 would pass as Windows-1252, with their names garbled.
    if guess is None or (guess.encoding == "cp1252" and not readable.isascii()):
        raise RecallscopeError(
            f"{source} is not text in UTF-8, UTF-16 or Windows-1252, or mixes them. Save it as UTF-8."
        )
    if guess.encoding == "cp1252":
        words = dict.fromkeys(word for word in re.findall(r"[^\s,;]+", str(guess)) if not word.isascii())
        log.warning("%s is read as Windows-1252. Check these words: %s", source, " ".join(list(words)[:5]))
    return str(guess).replace("\ufeff", "")


def _members(path: Path) -> list[Source]:
    try:
        with zipfile.ZipFile(path) as archive:
            return [Source(path, name) for name in sorted(archive.namelist())]
    except UNPACKING_ERRORS as error:
        raise RecallscopeError(f"{path} cannot be read: {error}.") from None
