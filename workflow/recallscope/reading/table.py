"""Reading a table, whatever its form."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from recallscope.errors import RecallscopeError, suggest
from recallscope.reading.columns import Columns, key
from recallscope.reading.counting import has_more_rows
from recallscope.reading.grids import delimited_rows, workbook_rows
from recallscope.reading.records import json_rows, parquet_rows
from recallscope.reading.rows import FileRow
from recallscope.reading.sources import Source, decode

log = logging.getLogger(__name__)

MAX_ROWS = 500_000
_FENCED = re.compile(r"\s*```\w*\r?\n(.*)```\s*", re.DOTALL)


def read_rows(source: Source, columns: Columns) -> list[FileRow]:
    """The rows that are not empty. Content decides the format, since names often mislead."""
    data = source.read()
    refused = has_more_rows(data, MAX_ROWS)
    rows = [] if refused else list(islice(_rows(source, data, columns), MAX_ROWS + 1))
    if refused or len(rows) > MAX_ROWS:
        raise RecallscopeError(f"{source} has more than the limit of {MAX_ROWS:,} rows.")
    if not rows:
        raise RecallscopeError(f"{source} has no rows.")
    if unknown := dict.fromkeys(header for row in rows for header in row.unknown):
        log.info("%s: these columns are not used: %s", source, ", ".join(list(unknown)[:20]))
    return rows


def check_mapping(source: Source, rows: Sequence[FileRow]) -> None:
    """A misspelt entry would leave its column unread."""
    columns = rows[0].columns
    headers = {key(header): header for row in rows for header in row.headers} if columns.mapping else {}
    for theirs, ours in columns.mapping.items():
        if ours and key(theirs) not in headers:
            found = list(filter(None, headers.values()))
            hint = suggest(theirs, found) or f"It has: {', '.join(found)}."
            raise RecallscopeError(f"{columns.setting}: {source} has no column '{theirs}'. {hint}")


def warn_of_unused(source: Source, rows: Sequence[FileRow], telling: str) -> None:
    """Of the unused columns that hold sentences or lists, or whose header has a match for `telling`."""
    found = {
        header: cell
        for row in reversed(rows[:1000])
        for header, cell in row.unused.items()
        if re.search(telling, key(header)) or is_list(cell) or _is_prose(cell)
    }
    if found:
        log.warning(
            "%s: columns that seem to matter are not used: %s. In the setting %s, map each to one of ours, "
            "or to null to drop it.",
            source,
            ", ".join(f"'{header}' ({str(cell)[:40]})" for header, cell in found.items()),
            rows[0].columns.setting,
        )


def is_list(cell: Any) -> bool:
    if isinstance(cell, str):
        return "|" in cell or bool(re.fullmatch(r"\s*[\[{].*,.*[\]}]\s*", cell, re.DOTALL))
    return isinstance(cell, list | dict) and len(cell) > 1


def _is_prose(cell: Any) -> bool:
    return isinstance(cell, str) and (len(cell.split()) > 4 or cell.rstrip().endswith(("?", "？", "。")))


def _rows(source: Source, data: bytes, columns: Columns) -> Iterator[FileRow]:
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
