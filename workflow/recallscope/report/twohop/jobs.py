"""The inputs that the study's table jobs have in common."""

from recallscope.config.twohop import Score
from recallscope.job import Job
from recallscope.report.twohop.design import Design


def job_design(job: Job) -> Design:
    return Design(
        job.read("cohort"), job.setting("promptings"), job.setting("score", Score), job.setting("seed", int)
    )
