"""The report, from a job's inputs."""

from pathlib import Path

import pandas as pd

from recallscope.commonsense.explorer import TABLES, item_entries
from recallscope.commonsense.tracing.figures.layout import ROLES
from recallscope.commonsense.tracing.figures.lens import TOKENS
from recallscope.job import Job
from recallscope.registry import job_experiments
from recallscope.report.page.packing import MOST_IN_FULL, Entry
from recallscope.report.page.report import Report
from recallscope.summary.cautions import (
    cut_off_replies,
    noisy_neurons,
    small_samples,
    unfinished_experiments,
    unknowing_models,
)
from recallscope.summary.fates import fates_in_words
from recallscope.tables.models import MODEL_PIN
from recallscope.tables.parquet import read_provenance, read_table
from recallscope.twohop.calibration.summary import calibration_notes
from recallscope.twohop.columns import BULKY
from recallscope.twohop.explorer import CONDITIONS as CHAIN_CONDITIONS
from recallscope.twohop.explorer import Chains

CONDITIONS = CHAIN_CONDITIONS | {"roles": ROLES, "tokens": TOKENS}


def job_report(job: Job) -> Report:
    settings = job.setting("shown")
    cohort: pd.DataFrame | None = None
    traced: pd.DataFrame | None = None
    chains, items = [], []
    if job.paths("cohort"):
        cohort = job.read("cohort")
        chains = _chains(job, cohort, settings["twohop"]["twohop"]["shortcuts"]["tau"])
    if job.paths("traced"):
        tables = {name: job.read(name) for name in TABLES}
        items, traced = item_entries(tables, job.read("item_table")), tables["traced"]
    final = {Path(path).stem: read_table(path) for path in job.paths("tables")}
    experiments, unfinished = job_experiments(job), job.setting("unfinished")
    titles = {each.name: each.title for each in experiments}
    return Report(
        tables=final,
        figures=job.paths("figures"),
        models=job.read("pins") if job.paths("pins") else MODEL_PIN.frame(),
        settings=settings,
        chains=chains,
        items=items,
        cautions=[
            *unfinished_experiments({titles[name]: why for name, why in unfinished.items()}),
            *job.setting("cannot_apply"),
            *unknowing_models(final.get("attrition")),
            *small_samples(cohort, traced),
            *noisy_neurons(final.get("localization")),
            *cut_off_replies(final.get("interventions")),
        ],
        not_run=job.setting("not_run") | unfinished,
        experiments=experiments,
        accounts=fates_in_words(final["fates"]),
        made_with={rule: used for rule, used in job.provenance["settings"].items() if rule != "write_report"},
        conditions=CONDITIONS,
        calibration=calibration_notes(final["calibration"]) if "calibration" in final else {},
        libraries=read_provenance(job.paths("tables")[0])["libraries"],
    )


def _chains(job: Job, cohort: pd.DataFrame, tau: float) -> list[Entry]:
    turns = cohort.groupby("model").cumcount().sort_values(kind="stable").index
    early = cohort.chain_id[turns[:MOST_IN_FULL]].unique()
    later = cohort.chain_id[~cohort.chain_id.isin(early)].unique()

    def read(name: str) -> pd.DataFrame:
        """With the bulky columns only for the chains that the page may hold in full."""
        whole = read_table(*job.paths(name), where={"chain_id": early})
        if not len(later):
            return whole
        lean = read_table(*job.paths(name), without=BULKY, where={"chain_id": later})
        return pd.concat([whole, lean], ignore_index=True)

    known = job.read("facts"), job.read("neurons")
    answered = read("chain_answers"), read("edited"), job.read("classes", tau=tau)
    return Chains(cohort, *known, *answered, job.read("knowledge"), job.read("guesses")).entries()
