"""The study's measurements in one process. These are the rules' own scripts, with their tables in memory."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import pandas as pd

from recallscope.config.grading import Grading
from recallscope.config.twohop import TwoHop
from recallscope.job import Job
from recallscope.model.model import Model
from recallscope.report.groups import where
from recallscope.tables.schema import Table
from recallscope.tables.store import Stores
from recallscope.twohop.asking import in_memory
from recallscope.twohop.bridge.scripts import choose_donors, measure_bridge, rewrite_bridges
from recallscope.twohop.bridge.tables import RESERVE
from recallscope.twohop.conflicts.scripts import measure_conflicts
from recallscope.twohop.filter.scripts import ask_facts, choose_cohort
from recallscope.twohop.interventions.scripts import intervene
from recallscope.twohop.neurons.scripts import locate_facts, locate_passwords, select_neurons
from recallscope.twohop.neurons.tables import ATTRIBUTIONS
from recallscope.twohop.scores.scripts import measure_baselines, measure_scores
from recallscope.twohop.shortcuts.scripts import classify_shortcuts

Tables = dict[str, pd.DataFrame]
"""By their names among the rules' inputs and outputs."""
STEPS = {
    "ask_facts": ask_facts.run,
    "choose_cohort": choose_cohort.run,
    "locate_facts": locate_facts.run,
    "locate_passwords": locate_passwords.run,
    "select_neurons": select_neurons.run,
    "measure_baselines": measure_baselines.run,
    "measure_scores": measure_scores.run,
    "intervene": intervene.run,
    "measure_conflicts": measure_conflicts.run,
    "classify_shortcuts": classify_shortcuts.run,
}
"""The paper's study."""
BRIDGE_STEPS = {
    "choose_donors": choose_donors.run,
    "measure_bridge": measure_bridge.run,
    "rewrite_bridges": rewrite_bridges.run,
}
"""These follow `ask_facts`."""
_OPTIONAL = {table.name: table for table in RESERVE} | {"password_attributions": ATTRIBUTIONS}


def run_steps(
    model: Model,
    settings: TwoHop,
    tables: Tables,
    steps: Collection[str] = tuple(STEPS),
    seed: int = 0,
    stores: Stores = in_memory,
) -> Tables:
    """The given tables, such as `chains`, `facts` and `questions`, and those that the steps make."""
    shape = pd.DataFrame({"layers": [model.layers], "neurons": [model.neurons]})
    tables = {name: table.frame() for name, table in _OPTIONAL.items()} | tables | {"model": shape}
    declared = dict(settings) | dict(settings.placebos) | {"seed": seed, "shards": 1, "grading": Grading()}
    declared |= {
        "chains": None,
        "size": settings.bridge.size,
        "known_share": settings.filter.known_share,
        "draws": settings.interventions.draws,
    }
    prompted = dict.fromkeys(["measure_scores", "intervene"], settings.promptings)
    prompted["measure_conflicts"] = settings.conflicts.promptings
    prompted["rewrite_bridges"] = [name for name in settings.promptings if name in settings.bridge.rewritten]
    for name, step in ((name, step) for name, step in (STEPS | BRIDGE_STEPS).items() if name in steps):
        jobs = [_InMemory(model, declared, tables, stores, each) for each in prompted.get(name, [None])]
        for job in jobs:
            job.config = {"twohop": settings}
            step(job)
        made = {key for job in jobs for key in job.made}
        tables |= {key: pd.concat([job.made[key] for job in jobs], ignore_index=True) for key in made}
    return tables


class _Wildcards(dict[str, Any]):
    __getattr__ = dict.__getitem__


class _InMemory(Job):
    def __init__(
        self, model: Model, settings: dict[str, Any], tables: Tables, stores: Stores, prompting: str | None
    ) -> None:
        self.wildcards = _Wildcards(model=model.name, shard=0, prompting=prompting or "no_cot")
        self.input, self._settings, self._tables = {name: name for name in tables}, settings, tables
        self.made: Tables = {}
        self._prompting = prompting
        vars(self).update(model=model, store=stores, provenance={"models": {}})

    def read(self, name: str, without: Collection[str] = (), **wanted: Any) -> pd.DataFrame:
        rows = where(self._tables[name], **wanted).drop(columns=list(without), errors="ignore")
        return rows[rows.prompting == self._prompting] if self._prompting and "prompting" in rows else rows

    def write(
        self, name: str, table: Table, rows: pd.DataFrame | Iterable[Mapping[str, Any]]
    ) -> pd.DataFrame:
        self.made[name] = table.frame(rows)
        return self.made[name]
