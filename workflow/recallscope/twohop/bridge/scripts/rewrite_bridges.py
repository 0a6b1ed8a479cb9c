from recallscope.job import Job, start
from recallscope.twohop.bridge.rewrites import rewrite_bridges
from recallscope.twohop.bridge.tables import REWRITTEN
from recallscope.twohop.grader import job_grader
from recallscope.twohop.jobs import job_asker


def run(job: Job) -> None:
    job.save(REWRITTEN, rewrite_bridges(job_asker(job), job.read("bridge_cohort"), job_grader(job)))


if __name__ == "__main__":
    with start() as job:
        run(job)
