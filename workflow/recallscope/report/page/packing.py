"""The explorers' data, small enough to mail: gzipped blocks that the browser inflates when asked."""

import base64
import gzip
import json
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

BLOCK = 50  # entries
MOST_IN_FULL = 6000  # entries; the bulky parts of later ones need not even be read
Record = dict[str, Any]


class Entry(NamedTuple):
    """A chain or an item."""

    listed: Record
    """What the list shows and filters by."""
    detail: Callable[[bool], Record]
    """What opening it shows: in full, or without the bulky parts."""


def pack(data: Any) -> str:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return pack_file(text.encode())


def pack_file(content: bytes) -> str:
    return base64.b64encode(gzip.compress(content, 6, mtime=0)).decode()


def pack_entries(name: str, entries: Sequence[Entry], budget: int) -> dict[str, str]:
    """The list under `name`, and the details in blocks. Blocks are in full until `budget` bytes are spent."""
    blocks, spent = {}, 0
    for number, start in enumerate(range(0, len(entries), BLOCK)):
        full = spent < budget and start < MOST_IN_FULL
        block = pack([entry.detail(full) | {"full": full} for entry in entries[start : start + BLOCK]])
        blocks[f"{name}-{number}"] = block
        spent += len(block)
    return {name: pack({"block": BLOCK, "entries": [entry.listed for entry in entries]}), **blocks}


def in_turns(groups: Iterable[list[Record]]) -> list[Record]:
    """One of each group in turn, so that no model loses all its detail to the budget."""
    return [record for turn in zip_longest(*groups) for record in turn if record is not None]


def short(value: float | None) -> float | None:
    """Three significant digits."""
    return float(f"{value:.3g}") if value is not None and isfinite(value) else None


def rounded(value: float | None, decimals: int) -> float | None:
    """To the digits that the page prints. Rounding twice would change some of them."""
    return round(float(value), decimals) if value is not None and isfinite(value) else None


def trace(values: Sequence[float]) -> str:
    """A series as it is printed: three significant digits each, parted by spaces."""
    return " ".join(map("{:.3g}".format, np.asarray(values, dtype=float).tolist()))
