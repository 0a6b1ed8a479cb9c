from recallscope.job import Job, start
from recallscope.twohop.conflicts.measure import measure_conflicts
from recallscope.twohop.conflicts.tables import CONTEXT_ANSWERS, CONTEXT_SCORES
from recallscope.twohop.jobs import job_asker, job_study


def run(job: Job) -> None:
    answers, scores = measure_conflicts(job_asker(job), job_study(job), job.setting("seed", int))
    job.write("context_answers", CONTEXT_ANSWERS, answers)
    job.write("context_scores", CONTEXT_SCORES, scores)


if __name__ == "__main__":
    with start() as job:
        run(job)
