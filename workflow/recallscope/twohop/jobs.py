"""The inputs that the study's model jobs have in common."""

import pandas as pd

from recallscope.config.twohop import Prompts
from recallscope.job import Job
from recallscope.keys import shard_of
from recallscope.twohop.asking import Asker
from recallscope.twohop.grader import job_grader
from recallscope.twohop.study import Study, gather_study


def job_asker(job: Job, span: str = "question") -> Asker:
    prompting = job.wildcards.get("prompting", "no_cot")
    return Asker(job.model, job.setting("prompts", Prompts), prompting, job.store, span)


def job_study(job: Job) -> Study:
    cohort, facts, neurons, sets = map(job.read, ("cohort", "facts", "neurons", "sets"))
    shard, shards = int(job.wildcards.shard), job.setting("shards", int)
    return gather_study(cohort, facts, neurons, sets, shard, shards, job_grader(job))


def job_facts(job: Job) -> pd.DataFrame:
    """The facts of this job's shard."""
    facts, shards = job.read("facts"), job.setting("shards", int)
    return facts.loc[[shard_of(name, shards) == int(job.wildcards.shard) for name in facts.fact_id]]
