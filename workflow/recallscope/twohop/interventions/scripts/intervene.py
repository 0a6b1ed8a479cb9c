from recallscope.config.twohop import Interventions
from recallscope.job import Job, start
from recallscope.twohop.interventions.measure import intervene
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.jobs import job_asker, job_study


def run(job: Job) -> None:
    settings = job.setting("interventions", Interventions)
    asker = job_asker(job, settings.span)
    job.write(
        "edited",
        EDITED,
        intervene(asker, job_study(job), job.read("answers"), settings, job.setting("seed", int)),
    )


if __name__ == "__main__":
    with start() as job:
        run(job)
