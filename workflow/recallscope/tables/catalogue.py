"""Every declared table, found by looking, so that no list of them can fall behind."""

import pkgutil
from functools import cache
from importlib import import_module

from recallscope import tables
from recallscope.tables.schema import Table


@cache
def declared() -> dict[str, Table]:
    """The tables by path, in the order of their paths."""
    modules = (import_module(f"{tables.__name__}.{m.name}") for m in pkgutil.iter_modules(tables.__path__))
    found = {t.path: t for module in modules for t in vars(module).values() if isinstance(t, Table)}
    return dict(sorted(found.items()))


def final_table(name: str) -> Table:
    return declared()[f"tables/{name}.parquet"]
