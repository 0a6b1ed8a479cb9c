"""The inputs that the study's model jobs have in common."""

import pandas as pd

from recallscope.config.twohop import Prompts
from recallscope.job import Job
from recallscope.keys import shard_of
from recallscope.model.prompts import format_in_words
from recallscope.twohop.asking import Asker
from recallscope.twohop.clozes import gets_clozes, job_clozes
from recallscope.twohop.grader import job_grader
from recallscope.twohop.study import Study, gather_study


def job_asker(job: Job, span: str = "question") -> Asker:
    model, settings = job.model, job.setting("prompts", Prompts)
    prompting = job.wildcards.get("prompting", "no_cot")
    cloze = gets_clozes(model.chat, settings.cloze, job_clozes(job))
    asker = Asker(model, settings, prompting, job.store, span, cloze)
    job.note_prompts(model.name, prompting, _prompt_format(asker, settings))
    return asker


def _prompt_format(asker: Asker, settings: Prompts) -> str:
    if asker.cloze and asker.prompting == "no_cot":
        return "cloze prompts"
    thinking = asker.prompting == "thinking"
    return format_in_words(asker.model, thinking, settings.reasoning_styles)


def job_study(job: Job) -> Study:
    cohort, facts, neurons, sets = map(job.read, ("cohort", "facts", "neurons", "sets"))
    shard, shards = int(job.wildcards.shard), job.setting("shards", int)
    return gather_study(cohort, facts, neurons, sets, shard, shards, job_grader(job))


def job_facts(job: Job) -> pd.DataFrame:
    """The facts of this job's shard."""
    facts, shards = job.read("facts"), job.setting("shards", int)
    return facts.loc[[shard_of(name, shards) == int(job.wildcards.shard) for name in facts.fact_id]]
