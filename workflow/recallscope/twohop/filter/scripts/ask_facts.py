from recallscope.job import Job, start
from recallscope.twohop.clozes import as_clozes, job_clozes
from recallscope.twohop.filter.cohort import facts_of
from recallscope.twohop.filter.knowledge import ask_facts, too_long
from recallscope.twohop.filter.tables import KNOWLEDGE, TOO_LONG
from recallscope.twohop.grader import job_grader
from recallscope.twohop.jobs import job_asker, job_facts


def run(job: Job) -> None:
    chains, asker = job.read("chains").iloc[: job.setting("chains")], job_asker(job)
    facts = facts_of(chains, job_facts(job))
    questions = job.read("questions").merge(facts[["fact_id"]])
    questions = as_clozes(questions, job_clozes(job)) if asker.cloze else questions
    overlong = job.save(TOO_LONG, too_long(asker, chains, questions))
    fitting = questions[~questions.question.isin(overlong.question)]
    job.write("knowledge", KNOWLEDGE, ask_facts(asker, facts, fitting, job_grader(job)))


if __name__ == "__main__":
    with start() as job:
        run(job)
