from recallscope.config.twohop import Cohort, Prompts
from recallscope.job import Job, start
from recallscope.twohop.clozes import as_answered, job_clozes
from recallscope.twohop.demonstrations import read_demonstrations
from recallscope.twohop.filter.cohort import choose_cohort, fates_in_filter, filter_checks
from recallscope.twohop.filter.tables import CHAIN_FATES, COHORT, FILTER_STEPS


def run(job: Job) -> None:
    model, knowledge = job.wildcards.model, job.read("knowledge")
    chains = as_answered(job.read("chains"), knowledge[knowledge.model == model], job_clozes(job))
    given = (
        model,
        chains,
        knowledge,
        read_demonstrations(job.setting("prompts", Prompts)),
        job.setting("known_share", float),
    )
    limits = job.setting("chains"), set(job.read("too_long").chain_id) if job.paths("too_long") else set()
    cohort, steps = choose_cohort(
        *given, job.setting("cohort", Cohort), job.setting("seed", int), *limits, may_know_none=True
    )
    job.write("cohort", COHORT, cohort)
    job.write("steps", FILTER_STEPS, steps)
    job.save(CHAIN_FATES, fates_in_filter(chains, cohort, filter_checks(*given, *limits)).assign(model=model))


if __name__ == "__main__":
    with start() as job:
        run(job)
