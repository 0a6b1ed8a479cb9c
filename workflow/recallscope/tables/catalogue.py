"""Every declared table, found by looking, so that no list of them can fall behind."""

from functools import cache
from importlib import import_module
from pathlib import Path

from recallscope.tables.schema import Table


@cache
def declared() -> dict[str, Table]:
    """The tables by path, in the order of their paths."""
    package = Path(__file__).parents[1]
    files = [*package.glob("tables/[a-z]*.py"), *package.rglob("tables.py")]
    names = (".".join(file.relative_to(package.parent).with_suffix("").parts) for file in files)
    found = {t.path: t for name in names for t in vars(import_module(name)).values() if isinstance(t, Table)}
    return dict(sorted(found.items()))


def final_table(name: str) -> Table:
    return declared()[f"tables/{name}.parquet"]
