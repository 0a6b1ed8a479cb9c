"""Which heads and MLP layers a method trains (§3.4 of the commonsense paper)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from recallscope.errors import RecallscopeError
from recallscope.keys import random_stream
from recallscope.methods.random_heads import matched_heads
from recallscope.report.groups import where


@dataclass(frozen=True)
class Components:
    heads: tuple[tuple[int, int], ...] = ()
    """(layer, head) pairs."""
    mlps: tuple[int, ...] = ()

    def rows(self) -> list[dict[str, Any]]:
        heads = [{"component": "head", "layer": layer, "head": head} for layer, head in self.heads]
        return heads + [{"component": "mlp", "layer": layer, "head": None} for layer in self.mlps]


def rank_components(
    patching: pd.DataFrame, lens: pd.DataFrame, items: pd.DataFrame, rank_mlps_by: str, mode: str
) -> pd.DataFrame:
    """Every head and MLP with its support for the predicted attribute, from traced training items."""
    patching = where(patching, position="attribute", mode=mode)
    lens = where(lens, position="attribute", stream="mlp", tokens="predicted")
    require_training_items(pd.concat([patching["item_id"], lens["item_id"]]), items)
    if patching.empty:
        raise RecallscopeError(
            "No training item could be traced, so there is nothing to choose components by. The log of "
            "trace_items says why. Raise commonsense.candidates."
        )
    by_lens = rank_mlps_by == "lens"
    mlps = _mean(lens["probability"]) if by_lens else -_mean(patching["mlps"])
    heads = -_mean(patching["heads"]).reshape(len(mlps), -1)
    layer, head = np.indices(heads.shape).reshape(2, -1)
    kinds = [
        {"component": "head", "layer": layer, "head": head, "support": heads.ravel(), "n": len(patching)},
        {
            "component": "mlp",
            "layer": range(len(mlps)),
            "support": mlps,
            "n": len(lens if by_lens else patching),
        },
    ]
    ranked = [pd.DataFrame(kind).sort_values("support", ascending=False, kind="stable") for kind in kinds]
    return pd.concat([kind.assign(rank=range(1, len(kind) + 1)) for kind in ranked], ignore_index=True)


def require_training_items(item_ids: pd.Series, items: pd.DataFrame) -> None:
    """The guard between evaluation items and all that selects or trains."""
    if strays := set(item_ids) - set(items.loc[items["split"] == "train", "item_id"]):
        raise RecallscopeError(f"The item '{min(strays)}' is not a training item, so tuning must not see it.")


def choose(ranking: pd.DataFrame, method: str, heads: int, mlps: int, seed: int) -> Components:
    """The components of one run. Those of `lora` are `ssft`'s, whose size it matches."""
    by = "ssft" if method == "random" else method
    picked = _pick(ranking, "head", 0 if method == "mlps" else heads, by, seed)
    picked_heads = [(int(row.layer), int(row.head)) for row in picked.itertuples()]
    if method == "random":
        stream = random_stream(seed, "components", "head")
        picked_heads = matched_heads(picked_heads, int(ranking["head"].max()) + 1, stream)
    picked_mlps = _pick(ranking, "mlp", 0 if method == "heads" else mlps, method, seed)
    return Components(tuple(sorted(picked_heads)), tuple(sorted(map(int, picked_mlps["layer"]))))


def check_counts(heads: int, mlps: int, all_heads: int, layers: int) -> None:
    if heads > all_heads:
        raise RecallscopeError(f"tuning.heads is {heads}, but the model has only {all_heads} heads.")
    if mlps > layers:
        raise RecallscopeError(f"tuning.mlps is {mlps}, but the model has only {layers} MLP layers.")


def _pick(ranking: pd.DataFrame, component: str, count: int, method: str, seed: int) -> pd.DataFrame:
    ranked = ranking[ranking["component"] == component].sort_values("rank")
    top, rest = ranked.iloc[:count], ranked.iloc[count:]
    if method == "random":
        rest = rest.iloc[random_stream(seed, "components", component).permutation(len(rest))]
    elif method == "bottom":
        # The least involved. Those that oppose the prediction come last in the ranking, but do matter.
        rest = rest.sort_values("support", key=abs, kind="stable")
    else:
        return top
    # A baseline takes top components, the last first, only when there are too few others.
    return pd.concat([rest, top.iloc[::-1]]).iloc[:count]


def _mean(curves: pd.Series) -> np.ndarray:
    values = np.stack(curves.to_list()).astype(np.float64)
    return np.asarray(np.ma.masked_invalid(values).mean(axis=0).filled(0))
