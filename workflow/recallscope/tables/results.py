"""Reading a results folder from Python."""

import re
from collections import defaultdict
from pathlib import Path

import pandas as pd

from recallscope.errors import RecallscopeError, suggest
from recallscope.tables.catalogue import declared
from recallscope.tables.parquet import read_provenance, read_table

_NOT_RESULTS = ("cache", "records", "logs", "benchmarks")


def read_results(folder: str | Path, table: str) -> pd.DataFrame:
    """One table of a results folder, from all its current models and shards.

    `table` is a final table's name (`"claims"`), a raw table's (`"cohort"`), or its path in the reference.
    Where several share a name, put the first folder before it: `"twohop/answers"`.
    """
    results = Path(folder).expanduser()
    if not results.is_dir():
        raise RecallscopeError(f"There is no folder '{folder}'.")
    stored = _stored(results)
    names = {pattern: _names(pattern) for pattern in stored}
    asked = str(table).removesuffix(".parquet")
    found = [pattern for pattern in stored if pattern in (f"tables/{asked}.parquet", f"{asked}.parquet")]
    found = found[-1:] or [pattern for pattern in stored if asked in names[pattern]]
    if not found:
        hint = suggest(asked, {name for each in names.values() for name in each})
        raise RecallscopeError(f"'{folder}' holds no current table '{table}'. {hint}".strip())
    if len(found) > 1:
        choices = " or ".join(f"'{pattern}'" for pattern in sorted(found))
        raise RecallscopeError(f"Several tables are named '{table}'. Give its path: {choices}.")
    paths = stored[found[0]]
    return read_table(*(_whole_shards(paths) if found[0].endswith("{shard}.parquet") else paths))


def _stored(results: Path) -> dict[str, list[Path]]:
    """The files of each table, by its declared path. A copy under another name is none of them."""
    stored = defaultdict(list)
    folders = [path for path in results.iterdir() if path.name not in _NOT_RESULTS]
    for path in sorted(path for each in folders for path in each.rglob("[!.]*.parquet")):
        try:
            pattern = read_provenance(path)["table"]
        except RecallscopeError:  # a user's own file, or a damaged one, which must not go unnoticed
            pattern = next((each for each in declared() if _fits(each, path.relative_to(results))), "")
        if _fits(pattern, path.relative_to(results)):
            stored[pattern].append(path)
    return dict(sorted(stored.items(), key=lambda entry: entry[0].startswith("tables/")))


def _fits(pattern: str, path: Path) -> bool:
    loose = re.sub(r"\\\{\w+\\\}", "[^/]+", re.escape(pattern).replace(r"\{shard\}", r"\d+"))
    return bool(re.fullmatch(loose, path.as_posix()))


def _names(pattern: str) -> set[str]:
    parts = [part for part in pattern.removesuffix(".parquet").split("/") if "{" not in part]
    return {parts[-1], "/".join(parts)}


def _whole_shards(paths: list[Path]) -> list[Path]:
    """Those that belong with each first shard. An earlier release left others lying."""
    whole = []
    for folder in dict.fromkeys(path.parent for path in paths):
        first = read_provenance(folder / "0.parquet")
        own: dict[str, int] = next(reversed(first.get("settings", {}).values()), {})  # its rule's come last
        count = own.get("shards") or sum(path.parent == folder for path in paths)
        for path in (folder / f"{shard}.parquet" for shard in range(count)):
            if read_provenance(path).get("settings") != first.get("settings"):
                raise RecallscopeError(
                    f"{path} and the first shard were made with different settings. Run again."
                )
            whole.append(path)
    return whole
