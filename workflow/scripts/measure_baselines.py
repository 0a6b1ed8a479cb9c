from recallscope.job import start
from recallscope.tables.twohop import BASELINE_ACTIVITY, BASELINES, GUESSES
from recallscope.twohop.jobs import job_asker, job_study
from recallscope.twohop.scores import measure_baselines

with start() as job:
    measured = measure_baselines(job_asker(job), job_study(job))
    job.write("guesses", GUESSES, measured.answers)
    job.write("baselines", BASELINES, measured.scores)
    job.write("activity", BASELINE_ACTIVITY, measured.activity)
