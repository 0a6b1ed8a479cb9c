from recallscope.job import Job, start
from recallscope.twohop.clozes import as_clozes, job_clozes
from recallscope.twohop.filter.cohort import facts_of
from recallscope.twohop.filter.knowledge import ask_facts
from recallscope.twohop.filter.tables import KNOWLEDGE
from recallscope.twohop.grader import job_grader
from recallscope.twohop.jobs import job_asker, job_facts


def run(job: Job) -> None:
    facts = facts_of(job.read("chains").iloc[: job.setting("chains")], job_facts(job))
    asker, questions = job_asker(job), job.read("questions")
    questions = as_clozes(questions, job_clozes(job)) if asker.cloze else questions
    job.write("knowledge", KNOWLEDGE, ask_facts(asker, facts, questions, job_grader(job)))


if __name__ == "__main__":
    with start() as job:
        run(job)
