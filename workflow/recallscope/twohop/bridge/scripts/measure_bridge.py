from recallscope.config.bridge import Bridge
from recallscope.job import Job, start
from recallscope.twohop.bridge import tables
from recallscope.twohop.bridge.measure import measure_bridge
from recallscope.twohop.grader import job_grader
from recallscope.twohop.jobs import job_asker


def run(job: Job) -> None:
    settings, seed = job.setting("bridge", Bridge), job.setting("seed", int)
    measured = measure_bridge(job_asker(job), job.read("bridge_cohort"), job_grader(job), settings, seed)
    job.save(tables.BRIDGE_REPLIES, measured.bridge_replies)
    job.save(tables.BRIDGE_SCAN, measured.bridge_scan)
    job.save(tables.BRIDGE_EFFECTS, measured.bridge_effects)
    job.save(tables.BRIDGE_LENS, measured.bridge_lens)
    job.save(tables.BRIDGE_CELLS, measured.bridge_cells)


if __name__ == "__main__":
    with start() as job:
        run(job)
