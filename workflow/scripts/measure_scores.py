from recallscope.job import start
from recallscope.tables.twohop import ACTIVITY, ANSWERS, NULL_SCORES, SCORES
from recallscope.twohop.jobs import job_asker, job_study
from recallscope.twohop.nulls import measure_nulls
from recallscope.twohop.scores import measure_chains

with start() as job:
    asker, study = job_asker(job), job_study(job)
    measured = measure_chains(asker, study)
    nulls = measure_nulls(asker, study, job.setting("nulls", int), job.setting("seed", int))
    job.write("nulls", NULL_SCORES, nulls)
    job.write("answers", ANSWERS, measured.answers)
    job.write("scores", SCORES, measured.scores)
    job.write("activity", ACTIVITY, measured.activity)
