"""Reading and writing declared tables, with their provenance."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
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
    content = table.arrow(rows).replace_schema_metadata({_KEY: json.dumps(metadata)})
    with atomic(path) as scratch:
        pq.write_table(content, scratch, compression="zstd", write_page_checksum=True)


def read_provenance(path: str | Path) -> dict[str, Any]:
    """A table's format version, and the settings, seed, models and libraries that made it."""
    try:
        metadata: dict[str, Any] = json.loads(pq.read_schema(path).metadata[_KEY])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise _damaged(path, error) from None
    check_format(path, metadata.get("format_version"), FORMAT_VERSION)
    return metadata


def read_table(*paths: str | Path) -> pd.DataFrame:
    """One table, or the parts of one. A damaged part is named, never merged."""
    parts = []
    for path in paths:
        read_provenance(path)
        try:
            parts.append(pq.ParquetFile(path, page_checksum_verification=True).read())
        except (OSError, pa.ArrowException) as error:
            raise _damaged(path, error) from None
    return pa.concat_tables(parts).to_pandas()


def backdate_earlier_tables(results: str | Path) -> None:
    """Dates an earlier edition's tables to 1970, so that Snakemake makes them again if it needs them.

    A copied folder has new dates, and may lack Snakemake's record of the settings, so nothing else would.
    """
    for path in Path(results).rglob("*.parquet"):
        with suppress(RecallscopeError):  # a user's own file, or one that the job which reads it will name
            if read_provenance(path).get("edition", 1) < EDITION and path.stat().st_mtime > 1:
                try:
                    os.utime(path, (1, 1))
                except OSError as error:
                    raise SystemExit(f"{path} is out of date: {error.strerror}. Work on a copy.") from None


def _damaged(path: str | Path, error: Exception) -> RecallscopeError:
    if isinstance(error, FileNotFoundError):
        return RecallscopeError(f"{path} is missing. Run the workflow again to make it.")
    return RecallscopeError(f"{path} is damaged or is not a recallscope table. Delete it and run again.")
