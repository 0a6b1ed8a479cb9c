"""Tables whose records name their own fields: JSON, JSON Lines and Parquet."""

import json
import re
from collections.abc import Iterator
from io import BytesIO
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from recallscope.errors import RecallscopeError
from recallscope.reading.columns import Columns
from recallscope.reading.rows import FileRow, Unusable
from recallscope.reading.sources import Source, check_size

_SPACE = re.compile(r"\s*")


def json_rows(source: Source, text: str, columns: Columns) -> Iterator[FileRow]:
    values = list(_json_values(source, text))
    if len(values) == 1:
        records = [("record", n, record) for n, record in enumerate(_records(values[0][1], columns), 1)]
    else:
        records = [("row", line, record) for line, value in values for record in _records(value, columns)]
    for unit, number, record in records:
        place = f"{unit} {number}"
        if not isinstance(record, dict):
            raise RecallscopeError(f"{source}, {place}: expected an object, not {str(record)[:60]}.")
        yield FileRow.of(f"{source}, {place}", record.items(), columns, number=number)


def parquet_rows(source: Source, data: bytes, columns: Columns) -> Iterator[FileRow]:
    number = size = 0
    try:
        file = pq.ParquetFile(BytesIO(data))
        for batch in file.iter_batches(batch_size=1000):
            check_size(source, size := size + batch.nbytes)
            for record in batch.to_pylist():
                number += 1
                yield FileRow.of(f"{source}, row {number}", record.items(), columns, number=number)
    except (OSError, pa.ArrowException) as error:
        raise RecallscopeError(f"{source} is not a readable Parquet file: {error}") from None


def _json_values(source: Source, text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line. Numbers stay as they are written."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, object_pairs_hook=_object, strict=False)
    position = counted = 0
    line = 1
    while (space := _SPACE.match(text, position)) and (position := space.end()) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise RecallscopeError(
                f"{source}, row {error.lineno}, column {error.colno}: not valid JSON ({error.msg})."
            ) from None
        except RecursionError:
            raise RecallscopeError(f"{source}, row {line}: the JSON is nested too deeply.") from None
        yield line, value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        fields[name] = value if fields.get(name, value) == value else Unusable("is given twice")
    return fields


def _records(value: Any, columns: Columns) -> list[Any]:
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    parts = list(value.values())
    keyed = bool(parts) and all(isinstance(part, dict) for part in parts)
    if columns.among(value) > 1:
        if keyed and all(part.keys() == parts[0].keys() for part in parts):  # as pandas writes by default
            return [{name: part[index] for name, part in value.items()} for index in parts[0]]
        return [value]
    if keyed:
        return parts
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    return lists[0] if len(lists) == 1 else [value]
