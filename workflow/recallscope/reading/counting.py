"""Counting a file's rows before any is parsed, so that too large a file is refused at once.

Each count stops just past its limit. One that errs does so downwards, and the reader then finds the truth.
"""

import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq

from recallscope.reading import sources

_ABOVE_HEADER = 50
_OPENED_CELL = re.compile(r'(?:^|[,;|\t]) *"')
_FIRST_RECORD = re.compile(r"\[\s*(?=\{)")
_NEXT_RECORD = re.compile(r"\s*,?\s*(?=\{)")
_FILLED_ROW = re.compile(rb"</(?:v|is)></c>(?:<c [^>]*/>)*</row>")


def has_more_rows(data: bytes, limit: int) -> bool:
    if data.startswith(b"PAR1"):
        with suppress(OSError, pa.ArrowException):
            return bool(pq.read_metadata(BytesIO(data)).num_rows > limit)
        return False
    encoding = json.detect_encoding(data)
    rows: Iterable[object]
    if data.startswith(b"PK\x03\x04"):
        rows = _workbook_rows(data)
    elif not data[:4000].decode(encoding, "ignore").lstrip().startswith(("[", "{")):
        rows = _lines(TextIOWrapper(BytesIO(data), encoding, "replace"))
    else:
        rows = _records(data.decode(encoding, "replace")) if data.count(b"{") > limit else ()
    return any(True for _ in islice(rows, limit + _ABOVE_HEADER, None))


def _lines(lines: Iterable[str]) -> Iterator[None]:
    quoted = False
    for line in lines:
        if not quoted and line.strip(' ,;|\t\n"'):
            yield None
        if line.count('"') % 2 and (quoted or _OPENED_CELL.search(line)):  # 12" opens none
            quoted = not quoted


def _records(text: str) -> Iterator[None]:
    """Those of JSON Lines, or else those of the first list of objects."""
    first = None if re.search(r"\n\{", text) else _FIRST_RECORD.search(text)
    decode, position = json.JSONDecoder(strict=False).raw_decode, first.end() if first else 0
    with suppress(ValueError, RecursionError):
        while start := _NEXT_RECORD.match(text, position):
            position = decode(text, start.end())[1]
            yield None


def _workbook_rows(data: bytes) -> Iterator[object]:
    """Those of the largest sheet."""
    with suppress(*sources.UNPACKING_ERRORS), zipfile.ZipFile(BytesIO(data)) as archive:
        sheets = [entry for entry in archive.infolist() if entry.filename.startswith("xl/worksheets/")]
        for entry in sorted(sheets, key=lambda entry: entry.file_size)[-1:]:
            if entry.file_size <= sources.MAX_BYTES:
                yield from _FILLED_ROW.finditer(archive.read(entry))
