from recallscope.config.twohop import Locate
from recallscope.job import Job, start
from recallscope.twohop.filter.cohort import facts_of
from recallscope.twohop.jobs import job_asker, job_facts
from recallscope.twohop.neurons.locate import locate_facts
from recallscope.twohop.neurons.tables import ATTRIBUTIONS, MATCHES


def run(job: Job) -> None:
    attributions, matches = locate_facts(
        job_asker(job),
        facts_of(job.read("cohort"), job_facts(job)),
        job.read("knowledge"),
        job.setting("locate", Locate),
        job.setting("seed", int),
    )
    job.write("attributions", ATTRIBUTIONS, attributions)
    job.write("matches", MATCHES, matches)


if __name__ == "__main__":
    with start() as job:
        run(job)
