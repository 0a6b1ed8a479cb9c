from recallscope.job import start
from recallscope.twohop.grader import job_grader
from recallscope.twohop.jobs import job_asker
from recallscope.twohop.localizers.jobs import job_neighbours
from recallscope.twohop.localizers.tables import LOCALIZER_TRIALS
from recallscope.twohop.localizers.trials import Examiner
from recallscope.twohop.neurons.locate import plan_facts

with start() as job:
    neighbours, known = job_neighbours(job)
    plans = plan_facts(known, job.read("knowledge"), True, job.setting("seed", int))
    held_back = {fact_id: plan[0][1].question for fact_id, plan in plans.items()}
    asker = job_asker(job, job.setting("span", str))
    examiner = Examiner(asker, job_grader(job), neighbours, held_back, job.read("cohort"))
    trials = examiner.trials(
        job.read("rankings"),
        job.read("ranked_matches"),
        job.setting("sizes"),
        job.setting("factor", float),
        job.setting("matched_sizes"),
    )
    job.save(LOCALIZER_TRIALS, trials)
