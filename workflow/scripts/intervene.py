from recallscope.config.twohop import Interventions
from recallscope.job import start
from recallscope.tables.twohop import EDITED
from recallscope.twohop.interventions import intervene
from recallscope.twohop.jobs import job_asker, job_study

with start() as job:
    settings = job.setting("interventions", Interventions)
    asker = job_asker(job, settings.span)
    job.write(
        "edited",
        EDITED,
        intervene(asker, job_study(job), job.read("answers"), settings, job.setting("seed", int)),
    )
