"""Every claim, and each model's findings from the tables of whichever studies ran."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from recallscope.config.twohop import Score
from recallscope.registry import STUDIES, load_experiments
from recallscope.report.claims.declare import Claim
from recallscope.report.claims.evidence import Evidence
from recallscope.report.claims.verdicts import Finding, judge
from recallscope.report.groups import where
from recallscope.tables.parquet import read_provenance, read_table
from recallscope.tables.schema import Table
from recallscope.twohop.columns import BULKY, SCORE
from recallscope.twohop.evidence import ChainEvidence

EVERY_CLAIM = [claim for experiment in load_experiments() for claim in experiment.claims]
"""The built-in ones."""


def tables_read(study: str, claims: Iterable[Claim] = EVERY_CLAIM) -> list[Table]:
    """Those that a study's claims read."""
    named = [table for claim in claims if claim.study == study for table in claim.tables]
    return list(dict.fromkeys([*(ChainEvidence.TABLES if named and study == "twohop" else ()), *named]))


def findings(
    tables: Mapping[Table, pd.DataFrame],
    claims: Sequence[Claim] = EVERY_CLAIM,
    *,
    seed: int = 0,
    **twohop: Any,
) -> Iterator[tuple[str, Finding]]:
    """Each model's. A table that was not made is simply absent. `twohop` holds `ChainEvidence`'s settings."""
    evidence: dict[str, dict[str, Evidence]] = {}
    for study in dict.fromkeys(claim.study for claim in claims):
        own = {
            table: tables[table] if table in tables else table.frame() for table in tables_read(study, claims)
        }
        models = dict.fromkeys(model for rows in own.values() for model in rows.model.unique())
        for model in models:
            rows = (
                {table: where(frame, model=model) for table, frame in own.items()} if len(models) > 1 else own
            )
            made = ChainEvidence(rows, seed, **twohop) if study == "twohop" else Evidence(rows, seed)
            evidence.setdefault(model, {})[study] = made
    for model, studies in evidence.items():
        for finding in judge([(claim, studies[claim.study]) for claim in claims if claim.study in studies]):
            yield model, finding


def stored_findings(
    paths: Iterable[str | Path], claims: Sequence[Claim], *, score: Score, **settings: Any
) -> Iterator[tuple[str, Finding]]:
    """`findings` from files, of which only one model's rows are in memory at a time."""
    declared = {table.path: table for study in STUDIES for table in tables_read(study, claims)}
    files: dict[str, dict[Table, list[str | Path]]] = {}
    stored = [(declared[read_provenance(path)["table"]], path) for path in paths]
    for table, path in sorted(stored, key=lambda each: list(declared).index(each[0].path)):
        for model in read_table(path, without=table.columns.keys() - {"model"}).model.unique():
            files.setdefault(model, {}).setdefault(table, []).append(path)
    built_in = {claim.name for claim in EVERY_CLAIM}
    whole = {table for claim in claims if claim.name not in built_in for table in claim.tables}

    def read(model: str, table: Table) -> pd.DataFrame:
        """Only a user's claim can need the replies' words, or the other definition of a neuron."""
        lean = table not in whole
        wanted = {"neuron": [score.neuron]} if lean and SCORE.keys() <= table.columns.keys() else {}
        return read_table(
            *files[model][table], without=BULKY if lean else (), where={"model": [model], **wanted}
        )

    for model, tables in files.items():
        yield from findings({table: read(model, table) for table in tables}, claims, score=score, **settings)
