"""Stable digests and random streams, so that no result depends on order, shards or the process."""

import hashlib
import json
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python


def canonical(value: Any) -> Any:
    """Plain JSON data with sorted keys: equal settings then look equal to Snakemake."""
    return json.loads(json.dumps(to_jsonable_python(value), sort_keys=True))


def digest(*parts: Any) -> str:
    text = json.dumps(to_jsonable_python(parts), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def random_stream(seed: int, *purpose: Any) -> np.random.Generator:
    return np.random.default_rng(int(digest(seed, *purpose), 16))


def shard_of(name: str, shards: int) -> int:
    return int(digest(name), 16) % shards
