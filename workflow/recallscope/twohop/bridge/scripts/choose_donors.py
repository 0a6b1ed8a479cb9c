from functools import partial

import pandas as pd

from recallscope.config.grading import Grading
from recallscope.config.twohop import Cohort, Prompts
from recallscope.job import Job, start
from recallscope.twohop.bridge.cohort import Reserve, pair_chains, pairing_steps
from recallscope.twohop.bridge.tables import BRIDGE_COHORT, BRIDGE_STEPS, RESERVE_KNOWLEDGE
from recallscope.twohop.clozes import as_clozes, job_clozes
from recallscope.twohop.demonstrations import read_demonstrations
from recallscope.twohop.filter.cohort import choose_cohort
from recallscope.twohop.grader import Grader
from recallscope.twohop.jobs import job_asker


def run(job: Job) -> None:
    model, seed = job.wildcards.model, job.setting("seed", int)
    chains, facts, knowledge = map(job.read, ("chains", "facts", "knowledge"))
    reserve = Reserve(*(job.read(f"reserve_{name}") for name in Reserve._fields))
    asker = job_asker(job)
    if asker.cloze:
        chains = as_clozes(chains, job_clozes(job))
        reserve = reserve._replace(questions=as_clozes(reserve.questions, job.read("reserve_clozes")))
    choose = partial(
        choose_cohort,
        model,
        demonstrations=read_demonstrations(job.setting("prompts", Prompts)),
        known_share=job.setting("known_share", float),
        seed=seed,
        may_know_none=True,
        too_long=set(job.read("too_long").chain_id),
    )
    size = Cohort(size=job.setting("size"))
    cohort, steps = choose(chains, knowledge, settings=size, asked=job.setting("chains"))
    paired, further = pair_chains(
        asker,
        cohort,
        chains,
        facts,
        knowledge,
        reserve,
        lambda *tables: choose(*tables, settings=Cohort(size=None))[0],
        Grader(pd.concat([facts, reserve.facts]), job.setting("grading", Grading)),
        seed,
    )
    job.save(BRIDGE_COHORT, paired)
    job.save(RESERVE_KNOWLEDGE, further)
    job.save(BRIDGE_STEPS, [*steps, *pairing_steps(model, paired)])


if __name__ == "__main__":
    with start() as job:
        run(job)
