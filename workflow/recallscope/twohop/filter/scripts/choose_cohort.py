from recallscope.config.twohop import Cohort, Prompts
from recallscope.job import Job, start
from recallscope.twohop.clozes import as_answered, job_clozes
from recallscope.twohop.demonstrations import read_demonstrations
from recallscope.twohop.filter.cohort import choose_cohort
from recallscope.twohop.filter.tables import COHORT, FILTER_STEPS


def run(job: Job) -> None:
    model, knowledge = job.wildcards.model, job.read("knowledge")
    cohort, steps = choose_cohort(
        model,
        as_answered(job.read("chains"), knowledge[knowledge.model == model], job_clozes(job)),
        knowledge,
        read_demonstrations(job.setting("prompts", Prompts)),
        job.setting("known_share", float),
        job.setting("cohort", Cohort),
        job.setting("seed", int),
        job.setting("chains"),
    )
    job.write("cohort", COHORT, cohort)
    job.write("steps", FILTER_STEPS, steps)


if __name__ == "__main__":
    with start() as job:
        run(job)
