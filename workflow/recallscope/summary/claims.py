"""Every claim, and each model's findings from the tables of whichever studies ran."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import pandas as pd

from recallscope.registry import load_experiments
from recallscope.report.claims.declare import Claim
from recallscope.report.claims.evidence import Evidence
from recallscope.report.claims.verdicts import Finding, judge
from recallscope.report.groups import where
from recallscope.tables.schema import Table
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
        for model in dict.fromkeys(model for rows in own.values() for model in rows.model.unique()):
            rows = {table: where(frame, model=model) for table, frame in own.items()}
            made = ChainEvidence(rows, seed, **twohop) if study == "twohop" else Evidence(rows, seed)
            evidence.setdefault(model, {})[study] = made
    for model, studies in evidence.items():
        for finding in judge([(claim, studies[claim.study]) for claim in claims if claim.study in studies]):
            yield model, finding
