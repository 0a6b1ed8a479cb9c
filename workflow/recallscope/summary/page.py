"""The report, from a job's inputs."""

from pathlib import Path

import pandas as pd

from recallscope.commonsense.explorer import TABLES, item_entries
from recallscope.commonsense.tracing.figures.layout import ROLES
from recallscope.commonsense.tracing.figures.lens import TOKENS
from recallscope.job import Job
from recallscope.registry import job_experiments
from recallscope.report.page.report import Report
from recallscope.summary.cautions import (
    cut_off_replies,
    noisy_neurons,
    small_samples,
    unfinished_experiments,
    unknowing_models,
)
from recallscope.summary.chains import job_chains
from recallscope.summary.fates import fates_in_words
from recallscope.summary.opening import demo_facts, demo_items, opening
from recallscope.tables.models import MODEL_PIN
from recallscope.tables.parquet import read_provenance, read_table
from recallscope.twohop.calibration.summary import calibration_notes
from recallscope.twohop.explorer import CONDITIONS as CHAIN_CONDITIONS

CONDITIONS = CHAIN_CONDITIONS | {"roles": ROLES, "tokens": TOKENS}


def job_report(job: Job) -> Report:
    settings = job.setting("shown")
    cohort = job.read("cohort") if job.paths("cohort") else None
    traced: pd.DataFrame | None = None
    chains, items, demo = [], [], []
    if "twohop" in settings:
        chains = job_chains(job, settings["twohop"]["twohop"]["shortcuts"]["tau"])
        demo += demo_facts(job.provenance["settings"])
    if job.paths("traced"):
        tables, questions = {name: job.read(name) for name in TABLES}, job.read("item_table")
        items, traced = item_entries(tables, questions), tables["traced"]
        demo += demo_items(questions)
    final = {Path(path).stem: read_table(path) for path in job.paths("tables")}
    experiments, unfinished = job_experiments(job), job.setting("unfinished")
    titles = {each.name: each.title for each in experiments}
    return Report(
        opening=opening(final, demo),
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
        accounts=fates_in_words(final["fates"], cohort),
        made_with={rule: used for rule, used in job.provenance["settings"].items() if rule != "write_report"},
        conditions=CONDITIONS,
        calibration=calibration_notes(final["calibration"]) if "calibration" in final else {},
        libraries=read_provenance(job.paths("tables")[0])["libraries"],
    )
