"""Every model's comparisons, from the tables of whichever studies ran."""

import pandas as pd

from recallscope.config.twohop import Interventions
from recallscope.job import Job
from recallscope.report.claims import commonsense
from recallscope.report.claims.twohop import Evidence
from recallscope.report.claims.verdicts import Comparison, Key
from recallscope.report.groups import where
from recallscope.report.twohop.interventions import main_flips
from recallscope.report.twohop.jobs import job_design


def gather_evidence(job: Job) -> dict[Key, list[Comparison]]:
    found = [*_twohop(job).items(), *_commonsense(job).items()]
    return {(model, claim): each for model, claims in found for claim, each in claims.items()}


def _twohop(job: Job) -> dict[str, dict[str, list[Comparison]]]:
    if not job.paths("cohort"):
        return {}
    design = job_design(job)
    tables = {name: job.read(name) for name in ("sets", "answers", "scores", "baselines", "context_scores")}
    tables["flips"] = main_flips(job.read("edited"), job.setting("interventions", Interventions))
    tables["classes"] = where(job.read("classes"), tau=job.setting("tau", float))
    return {
        pin.model: Evidence(design, pin.layers, **_of_model(tables, pin.model)).comparisons()
        for pin in job.read("pins").itertuples()
    }


def _of_model(tables: dict[str, pd.DataFrame], model: str) -> dict[str, pd.DataFrame]:
    return {name: where(table, model=model) for name, table in tables.items()}


def _commonsense(job: Job) -> dict[str, dict[str, list[Comparison]]]:
    names = ("stages", "failures", "differences", "precision", "tuned_precision")
    tables = {name: job.read(name) for name in names if job.paths(name)}
    models = dict.fromkeys(model for table in tables.values() for model in table.model)
    return {model: commonsense.comparisons(tables, model) for model in models}
