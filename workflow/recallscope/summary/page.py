"""The report, from a job's inputs."""

from pathlib import Path

import pandas as pd

from recallscope.commonsense.explorer import TABLES, item_entries
from recallscope.commonsense.tracing.figures.layout import ROLES
from recallscope.commonsense.tracing.figures.lens import TOKENS
from recallscope.job import Job
from recallscope.registry import job_experiments
from recallscope.report.page.report import Report
from recallscope.summary.cautions import cut_off_replies, noisy_neurons, small_samples
from recallscope.tables.parquet import read_provenance, read_table
from recallscope.twohop.explorer import CONDITIONS as CHAIN_CONDITIONS
from recallscope.twohop.explorer import Chains

CONDITIONS = CHAIN_CONDITIONS | {"roles": ROLES, "tokens": TOKENS}


def job_report(job: Job) -> Report:
    settings = job.setting("shown")
    cohort: pd.DataFrame | None = None
    traced: pd.DataFrame | None = None
    chains, items = [], []
    if "twohop" in settings:
        cohort, classes = job.read("cohort"), job.read("classes")
        chains = Chains(
            cohort,
            job.read("facts"),
            job.read("neurons"),
            job.read("chain_answers"),
            job.read("edited"),
            classes[classes.tau == settings["twohop"]["twohop"]["shortcuts"]["tau"]],
            job.read("knowledge"),
            job.read("guesses"),
        ).entries()
    if "commonsense" in settings:
        tables = {name: job.read(name) for name in TABLES}
        items, traced = item_entries(tables, job.read("item_table")), tables["traced"]
    final = {Path(path).stem: read_table(path) for path in job.paths("tables")}
    return Report(
        tables=final,
        figures=job.paths("figures"),
        models=job.read("pins"),
        settings=settings,
        chains=chains,
        items=items,
        cautions=[
            *small_samples(cohort, traced),
            *noisy_neurons(final.get("localization")),
            *cut_off_replies(final.get("interventions")),
        ],
        not_run=job.setting("not_run"),
        experiments=job_experiments(job),
        conditions=CONDITIONS,
        libraries=read_provenance(job.paths("tables")[0])["libraries"],
    )
