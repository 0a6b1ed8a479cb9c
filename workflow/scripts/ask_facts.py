from recallscope.job import start
from recallscope.tables.twohop import KNOWLEDGE
from recallscope.twohop.cohort import facts_of
from recallscope.twohop.grader import job_grader
from recallscope.twohop.jobs import job_asker, job_facts
from recallscope.twohop.knowledge import ask_facts

with start() as job:
    facts = facts_of(job.read("chains").iloc[: job.setting("chains")], job_facts(job))
    job.write(
        "knowledge", KNOWLEDGE, ask_facts(job_asker(job), facts, job.read("questions"), job_grader(job))
    )
