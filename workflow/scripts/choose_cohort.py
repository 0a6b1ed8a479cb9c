from recallscope.config.twohop import Cohort, Prompts
from recallscope.job import start
from recallscope.tables.twohop import COHORT, FILTER_STEPS
from recallscope.twohop.cohort import choose_cohort
from recallscope.twohop.demonstrations import read_demonstrations

with start() as job:
    cohort, steps = choose_cohort(
        job.wildcards.model,
        job.read("chains"),
        job.read("knowledge"),
        read_demonstrations(job.setting("prompts", Prompts)),
        job.setting("known_share", float),
        job.setting("cohort", Cohort),
        job.setting("seed", int),
        job.setting("chains"),
    )
    job.write("cohort", COHORT, cohort)
    job.write("steps", FILTER_STEPS, steps)
