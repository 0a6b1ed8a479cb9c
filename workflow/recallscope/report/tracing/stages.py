"""The mean lens curves, and the five stages as statistics against controls (§4.5)."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from recallscope.report.statistics import MINIMUM_CLUSTERS, Estimate, mean
from recallscope.report.tracing.run import Rows, Run, column_means

STREAMS = ("residual", "attention", "mlp")
_ATTRIBUTES = ("predicted", "general", "unrelated")
_LENS_TOKENS = {
    "before_concept": _ATTRIBUTES,
    "concept": _ATTRIBUTES,
    "question_end": _ATTRIBUTES,
    "attribute": _ATTRIBUTES,
    "response": ("right", "wrong"),
}


def lens(run: Run) -> Rows:
    rows = []
    for position, groups in _LENS_TOKENS.items():
        for stream, tokens in product(STREAMS, groups):
            curve = {"position": position, "stream": stream, "tokens": tokens}
            logs = run.matrix("lens", "log_probability", **curve).mean()
            for layer, estimate in enumerate(column_means(run.matrix("lens", "probability", **curve))):
                estimate = replace(
                    estimate, low=float(np.maximum(estimate.low, 0)), high=float(np.minimum(estimate.high, 1))
                )
                rows.append(
                    curve | {"layer": layer, "log_probability": logs[layer]} | estimate.columns("probability")
                )
    return rows


def stages(run: Run) -> Rows:
    def attributes(position: str) -> pd.DataFrame:
        """A_p and A_g count alike. An item with no A_g has A_p alone."""
        both = [curve(position, tokens) for tokens in ("predicted", "general")]
        return pd.concat(both).groupby(level=0).mean()

    def curve(position: str, tokens: str, stream: str = "residual") -> pd.DataFrame:
        return run.matrix("lens", "log_probability", position=position, stream=stream, tokens=tokens)

    def mlp_lead(position: str) -> pd.DataFrame:
        mlp, attention = (
            run.matrix("margins", "margin", position=position, stream=s) for s in ("mlp", "attention")
        )
        return mlp - attention

    gain = attributes("concept") - attributes("before_concept")
    unrelated_gain = curve("concept", "unrelated") - curve("before_concept", "unrelated")
    retrieved = (curve("attribute", tokens, "attention") for tokens in ("general", "unrelated"))
    measures = {
        "augmentation": {"log_probability": _by_layers(run, gain, unrelated_gain)},
        "broadcast": {
            "log_probability": _by_layers(run, attributes("question_end"), attributes("other_question_end"))
        },
        "retrieval": {
            "log_probability": _by_layers(run, *retrieved),
            "attention": _by_heads(run, "attribute", ["concept", "question_end"], ["question"]),
        },
        "reranking": {"margin": _by_layers(run, mlp_lead("attribute"), mlp_lead("ordinary"))},
        "answer_generation": {
            "attention": _by_heads(run, "response", ["attribute"], ["rationale", "restated_concept"]),
            "margin": _by_layers(run, mlp_lead("response"), mlp_lead("ordinary")),
        },
    }
    return [
        {
            "stage": stage,
            "measure": measure,
            **row,
            "verdict": _verdict([each["found"] for each in rows.values()]),
        }
        for stage, rows in measures.items()
        for measure, row in rows.items()
    ]


def strongest_range(differences: pd.DataFrame) -> tuple[int, int] | None:
    """The consecutive layers whose t statistics have the largest sum over the root of their number."""
    if differences.empty:
        return None
    errors = differences.sem()
    t = (differences.mean() / errors.where(errors > 0, 1.0)).to_numpy()
    sums = np.concatenate([[0], np.cumsum(t)])
    first, last = np.triu_indices(len(t))
    best = np.argmax((sums[last + 1] - sums[first]) / np.sqrt(last + 1 - first))
    return int(first[best]), int(last[best])


def _by_layers(run: Run, statistic: pd.DataFrame, control: pd.DataFrame) -> dict[str, Any]:
    differences = (statistic - control).dropna()
    layers = strongest_range(differences[differences.index.isin(_half(run, "choose"))])
    columns = list(range(layers[0], layers[1] + 1)) if layers else []
    return _measured(run, statistic[columns].mean(axis=1), control[columns].mean(axis=1), layers)


def _by_heads(run: Run, position: str, sources: list[str], controls: list[str]) -> dict[str, Any]:
    """Attention is taken per token, since there are far more tokens in the control."""
    key, seen = run.key_heads(position), run.rows("attention", position=position)

    def per_token(roles: list[str]) -> pd.Series:
        parts = [run.matrix("attention", "weights", position=position, source=role) for role in roles]
        weights = pd.concat(parts)[key].mean(axis=1).groupby(level=0).sum(min_count=1)
        return weights / seen[seen["source"].isin(roles)].groupby("item_id")["count"].sum()

    layers = (min(key) // run.heads, max(key) // run.heads) if key else None
    return _measured(run, per_token(sources), per_token(controls), layers)


def _measured(
    run: Run, statistic: pd.Series, control: pd.Series, layers: tuple[int, int] | None
) -> dict[str, Any]:
    pairs = pd.DataFrame({"statistic": statistic, "control": control}).dropna()
    pairs = pairs[pairs.index.isin(_half(run, "measure"))]
    estimate: Estimate = mean(pairs["statistic"] - pairs["control"], pairs.index, seed=run.seed)
    first, last = layers or (None, None)
    found = estimate.low > 0 if estimate.clusters >= MINIMUM_CLUSTERS else None
    return {"first_layer": first, "last_layer": last, **pairs.mean(), **estimate.columns(), "found": found}


def _half(run: Run, half: str) -> pd.Series:
    return run.rows("traced", half=half)["item_id"]


def _verdict(found: list[bool | None]) -> str:
    return "not found" if False in found else "too few items" if None in found else "found"
