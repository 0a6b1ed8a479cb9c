from recallscope.config.twohop import Interventions
from recallscope.job import start
from recallscope.twohop.interventions.measure import intervene
from recallscope.twohop.jobs import job_asker, job_study
from recallscope.twohop.localizers.beside import save_as_localizers
from recallscope.twohop.localizers.tables import LOCALIZER_EDITED

with start() as job:
    settings = job.setting("interventions", Interventions)
    asker, seed = job_asker(job, settings.span), job.setting("seed", int)
    save_as_localizers(
        job, LOCALIZER_EDITED, intervene(asker, job_study(job), job.read("answers"), settings, seed)
    )
