"""The comparisons behind the commonsense findings, read from that study's final tables."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from recallscope.report.claims.verdicts import Comparison
from recallscope.report.groups import where
from recallscope.report.statistics import Estimate

STAGES = ("augmentation", "broadcast", "retrieval", "reranking", "answer_generation")
# The paper draws no line for "matches"; this one is ours.
MATCHES = -0.03
_MEASURES = {
    "log_probability": "the attributes' log-probability",
    "margin": "the MLPs' lead for the chosen word",
    "attention": "the key heads' attention",
}


def comparisons(tables: Mapping[str, pd.DataFrame], model: str) -> dict[str, list[Comparison]]:
    """A table that was not made is simply absent from `tables`."""
    own = {name: where(table, model=model) for name, table in tables.items()}
    found = {stage: _stage(own.get("stages"), stage) for stage in STAGES} | {
        "reference_errors": _reference_errors(own.get("failures")),
        "ssft_matches_sft": _ssft(own.get("differences"), "in", MATCHES),
        "ssft_beats_sft_outside": _ssft(own.get("differences"), "out", 0),
        "feature_precision_rises": _precision(own.get("precision"), own.get("tuned_precision")),
    }
    return {claim: list(each) for claim, each in found.items()}


def _main_data_set(table: pd.DataFrame | None, column: str = "dataset") -> tuple[str, pd.DataFrame | None]:
    """The paper states its findings on StrategyQA. Without it, the first data set stands in."""
    if table is None or table.empty:
        return "", None
    name = "strategyqa" if (table[column] == "strategyqa").any() else table[column].iloc[0]
    return name, where(table, **{column: name})


def _estimate(table: pd.DataFrame | None, value: str = "estimate", **values: Any) -> Estimate:
    rows = None if table is None else where(table, **values)
    return Estimate() if rows is None or rows.empty else Estimate.from_row(rows.iloc[0], value)


def _stage(table: pd.DataFrame | None, stage: str) -> Iterator[Comparison]:
    name, rows = _main_data_set(table)
    for measure in [] if rows is None else where(rows, stage=stage).measure:
        what = f"{_MEASURES[measure]} minus its control, on '{name}' questions"
        yield Comparison(what, _estimate(rows, stage=stage, measure=measure))


def _reference_errors(table: pd.DataFrame | None) -> Iterator[Comparison]:
    name, rows = _main_data_set(table)
    if rows is not None:
        what = f"share of the errors that are a wrong fact, model-labelled, on '{name}' questions"
        share = replace(_estimate(rows, "share", measure="reference"), is_rate=True)
        yield Comparison(what, share, threshold=0.5)


def _ssft(table: pd.DataFrame | None, domain: str, threshold: float) -> Iterator[Comparison]:
    name, rows = _main_data_set(table, "trained_on")
    if rows is None:
        return
    place = f"on '{name}' questions" if domain == "in" else "on the other data sets"
    for against, items, least, what in [
        ("sft", "all", threshold, "full tuning"),
        ("sft", "parsed", threshold, "full tuning, where both gave an answer"),
        ("random", "all", 0, "tuning random components"),
    ]:
        estimate = _estimate(rows, against=against, domain=domain, items=items)
        control = (against, items) != ("sft", "all")
        yield Comparison(f"accuracy {place}, SSFT minus {what}", estimate, "above", least, control)


def _precision(table: pd.DataFrame | None, tuned: pd.DataFrame | None) -> Iterator[Comparison]:
    name, rows = _main_data_set(table)
    if rows is None:
        return
    tuned = _main_data_set(tuned, "trained_on")[1]
    after = _estimate(tuned, dataset=name, method="ssft", measure="tuned_minus_untuned")
    yield Comparison(
        f"precision on '{name}' questions, with CoT minus without",
        _estimate(rows, measure="cot_minus_no_cot"),
    )
    yield Comparison(f"precision on '{name}' questions, after SSFT minus before", after)
    control = _estimate(rows, measure="cot_minus_other_concept")
    yield Comparison(f"precision on '{name}' questions minus that for another concept", control, control=True)
