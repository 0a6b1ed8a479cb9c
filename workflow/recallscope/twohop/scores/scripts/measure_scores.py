from recallscope.job import Job, start
from recallscope.twohop.jobs import job_asker, job_study
from recallscope.twohop.scores.measure import measure_chains
from recallscope.twohop.scores.nulls import measure_nulls
from recallscope.twohop.scores.tables import ACTIVITY, ANSWERS, NULL_SCORES, SCORES


def run(job: Job) -> None:
    asker, study = job_asker(job), job_study(job)
    measured = measure_chains(asker, study)
    nulls = measure_nulls(asker, study, job.setting("nulls", int), job.setting("seed", int))
    job.write("nulls", NULL_SCORES, nulls)
    job.write("answers", ANSWERS, measured.answers)
    job.write("scores", SCORES, measured.scores)
    job.write("activity", ACTIVITY, measured.activity)


if __name__ == "__main__":
    with start() as job:
        run(job)
