"""Reading a table, whatever its form."""

import logging
import re
from collections.abc import Iterator
from itertools import islice

from recallscope.errors import RecallscopeError
from recallscope.reading.grids import delimited_rows, workbook_rows
from recallscope.reading.records import json_rows, parquet_rows
from recallscope.reading.rows import Columns, FileRow
from recallscope.reading.sources import Source, decode

log = logging.getLogger(__name__)

MAX_ROWS = 500_000
_FENCED = re.compile(r"\s*```\w*\r?\n(.*)```\s*", re.DOTALL)


def read_rows(source: Source, columns: Columns) -> list[FileRow]:
    """The rows that are not empty. Content decides the format, since names often mislead."""
    rows = list(islice(_rows(source, columns), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise RecallscopeError(f"{source} has more than the limit of {MAX_ROWS:,} rows.")
    if not rows:
        raise RecallscopeError(f"{source} has no rows.")
    if unknown := dict.fromkeys(header for row in rows for header in row.unknown):
        log.info("%s: these columns are not used: %s", source, ", ".join(list(unknown)[:20]))
    return rows


def _rows(source: Source, columns: Columns) -> Iterator[FileRow]:
    data = source.read()
    if data.startswith(b"PAR1"):
        return parquet_rows(source, data, columns)
    if data.startswith(b"\xd0\xcf\x11\xe0") or source.suffix in (".ods", ".numbers"):
        raise RecallscopeError(f"{source}: save this spreadsheet as xlsx, without a password, or as CSV.")
    if data.startswith(b"PK\x03\x04"):
        return workbook_rows(source, data, columns)
    text = decode(source, data)
    if fenced := _FENCED.fullmatch(text):  # copied from a chat or a README
        text = "\n" * text.count("\n", 0, fenced.start(1)) + fenced[1]
    if text.startswith("version https://git-lfs"):
        raise RecallscopeError(f"{source} is a Git LFS pointer, not the data. Run `git lfs pull`.")
    bracketed = text.lstrip().startswith(("[", "{")) and source.suffix not in (".csv", ".tsv")
    if bracketed or source.suffix in (".json", ".jsonl", ".ndjson"):
        return json_rows(source, text, columns)
    return delimited_rows(source, text, columns)
