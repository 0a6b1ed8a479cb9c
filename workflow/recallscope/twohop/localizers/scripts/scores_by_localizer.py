from recallscope.job import start
from recallscope.twohop.jobs import job_asker, job_study
from recallscope.twohop.localizers.beside import save_as_localizers
from recallscope.twohop.localizers.tables import LOCALIZER_SCORES
from recallscope.twohop.scores.measure import measure_chains

with start() as job:
    save_as_localizers(job, LOCALIZER_SCORES, measure_chains(job_asker(job), job_study(job), mapped=0).scores)
