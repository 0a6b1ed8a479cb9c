from recallscope.job import start
from recallscope.tables.twohop import CONTEXT_ANSWERS, CONTEXT_SCORES
from recallscope.twohop.conflicts import measure_conflicts
from recallscope.twohop.jobs import job_asker, job_study

with start() as job:
    answers, scores = measure_conflicts(job_asker(job), job_study(job), job.setting("seed", int))
    job.write("answers", CONTEXT_ANSWERS, answers)
    job.write("scores", CONTEXT_SCORES, scores)
