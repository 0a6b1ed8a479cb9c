from recallscope.job import start
from recallscope.tables.twohop import ACTIVITY, ANSWERS, SCORES
from recallscope.twohop.jobs import job_asker, job_study
from recallscope.twohop.scores import measure_chains

with start() as job:
    measured = measure_chains(job_asker(job), job_study(job))
    job.write("answers", ANSWERS, measured.answers)
    job.write("scores", SCORES, measured.scores)
    job.write("activity", ACTIVITY, measured.activity)
