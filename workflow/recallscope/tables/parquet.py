"""Reading and writing declared tables, with their provenance."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, reduce
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from recallscope import __version__
from recallscope.errors import RecallscopeError
from recallscope.tables.files import atomic, check_format
from recallscope.tables.schema import Table

FORMAT_VERSION = 1
EDITION = 2
"""Of the methods and columns as a whole. Raise it with a release that changes any. The first stored none."""
_KEY = b"recallscope"


@cache
def _libraries() -> dict[str, str]:
    others = ("torch", "transformers", "nnsight", "pandas", "pyarrow")
    return {"recallscope": __version__} | {name: version(name) for name in others}


def write_table(
    path: str | Path,
    table: Table,
    rows: pd.DataFrame | Iterable[Mapping[str, Any]],
    provenance: Mapping[str, Any] | None = None,
) -> None:
    metadata = {
        **(provenance or {}),
        "format_version": FORMAT_VERSION,
        "edition": EDITION,
        "table": table.path,
        "libraries": _libraries(),
    }
    _write(path, table.arrow(rows), metadata)


def read_provenance(path: str | Path) -> dict[str, Any]:
    """A table's format version, and the settings, seed, models and libraries that made it."""
    try:
        metadata: dict[str, Any] = json.loads(pq.read_schema(path).metadata[_KEY])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(path, error) from None
    check_format(path, metadata.get("format_version"), FORMAT_VERSION)
    return metadata


def read_table(
    *paths: str | Path, without: Collection[str] = (), where: Mapping[str, Sequence[Any]] | None = None
) -> pd.DataFrame:
    """One table, or the parts of one. A damaged part is named, never merged.

    `without` leaves out columns, and `where` gives some columns' wanted values. The rest takes no memory.
    """
    parts = []
    for path in paths:
        read_provenance(path)
        try:
            parts.append(_read(pq.ParquetFile(path, page_checksum_verification=True), without, where or {}))
        except (OSError, pa.ArrowException) as error:
            raise _damaged(path, error) from None
    return pa.concat_tables(parts).to_pandas()


def _read(file: pq.ParquetFile, without: Collection[str], where: Mapping[str, Sequence[Any]]) -> pa.Table:
    schema = pa.schema(field for field in file.schema_arrow if field.name not in without)
    if not where:
        return file.read(schema.names if without else None)
    wanted = {name: pa.array(values, schema.field(name).type) for name, values in where.items()}
    batches = []
    for rows in file.iter_batches(columns=schema.names):
        batches.append(
            rows.filter(reduce(pc.and_, (pc.is_in(rows[name], each) for name, each in wanted.items())))
        )
    return pa.Table.from_batches(batches, schema).combine_chunks()


def inherited_provenance(inputs: Iterable[str | Path], rule: str, own: Mapping[str, Any]) -> dict[str, Any]:
    """The settings of a rule and of every rule upstream of its input tables, and the models' revisions."""
    settings: dict[str, Any] = {}
    models: dict[str, Any] = {}
    for upstream in (read_provenance(path) for path in inputs if _has_provenance(path)):
        settings |= upstream.get("settings", {})
        _add_models(models, upstream.get("models", {}))
    settings[rule] = own
    seed = next((used["seed"] for used in settings.values() if "seed" in used), None)
    return {"settings": settings, "seed": seed, "models": models}


def renew_provenance(path: Path, inputs: Iterable[Path], rule: str) -> None:
    """For a table whose inputs were made again, under other settings, and came out the same."""
    with suppress(RecallscopeError):  # a rule of the user's may write plain Parquet
        metadata = read_provenance(path)
        renewed = inherited_provenance(inputs, rule, metadata.get("settings", {}).get(rule, {}))
        kept = {
            name: entry for name, entry in metadata.get("models", {}).items() if name in renewed["models"]
        }
        renewed["models"] = _add_models(kept, renewed["models"])
        _write(path, pq.ParquetFile(path).read(), metadata | renewed)


def _has_provenance(path: str | Path) -> bool:
    """A user's own Parquet file may lie in the results folder. A damaged table must be named."""
    if not str(path).endswith(".parquet"):
        return False
    try:
        return _KEY in (pq.read_schema(path).metadata or {})
    except (OSError, pa.ArrowException):
        return True


def _add_models(models: dict[str, Any], later: Mapping[str, Any]) -> dict[str, Any]:
    """A model's pin gives its revision, and each job that prompts it adds how."""
    models |= {name: models.get(name, {}) | entry for name, entry in later.items()}
    return models


def _write(path: str | Path, content: pa.Table, metadata: Mapping[str, Any]) -> None:
    content = content.replace_schema_metadata({_KEY: json.dumps(metadata)})
    with atomic(path) as scratch:
        pq.write_table(content, scratch, compression="zstd", write_page_checksum=True)


def _damaged(path: str | Path, error: Exception) -> RecallscopeError:
    if isinstance(error, FileNotFoundError):
        return RecallscopeError(f"{path} is missing. Run the workflow again to make it.")
    return RecallscopeError(f"{path} is damaged or is not a recallscope table. Delete it and run again.")
