from recallscope.job import Job, start
from recallscope.twohop.jobs import job_asker, job_study
from recallscope.twohop.scores.measure import measure_baselines
from recallscope.twohop.scores.tables import BASELINE_ACTIVITY, BASELINES, GUESSES


def run(job: Job) -> None:
    measured = measure_baselines(job_asker(job), job_study(job))
    job.write("guesses", GUESSES, measured.answers)
    job.write("baselines", BASELINES, measured.scores)
    job.write("baseline_activity", BASELINE_ACTIVITY, measured.activity)


if __name__ == "__main__":
    with start() as job:
        run(job)
