from recallscope.job import start
from recallscope.twohop.conflicts.measure import measure_conflicts
from recallscope.twohop.jobs import job_asker, job_study
from recallscope.twohop.localizers.beside import save_as_localizers
from recallscope.twohop.localizers.tables import LOCALIZER_CONTEXT_SCORES

with start() as job:
    _, scores = measure_conflicts(job_asker(job), job_study(job), job.setting("seed", int))
    save_as_localizers(job, LOCALIZER_CONTEXT_SCORES, scores)
