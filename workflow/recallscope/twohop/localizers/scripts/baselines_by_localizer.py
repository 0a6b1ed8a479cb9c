from recallscope.job import start
from recallscope.twohop.jobs import job_asker, job_study
from recallscope.twohop.localizers.beside import save_as_localizers
from recallscope.twohop.localizers.tables import LOCALIZER_BASELINES
from recallscope.twohop.scores.measure import measure_baselines

with start() as job:
    measured = measure_baselines(job_asker(job), job_study(job), mapped=0)
    save_as_localizers(job, LOCALIZER_BASELINES, measured.scores)
