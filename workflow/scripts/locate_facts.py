from recallscope.config.twohop import Locate
from recallscope.job import start
from recallscope.tables.twohop import ATTRIBUTIONS, MATCHES
from recallscope.twohop.cohort import facts_of
from recallscope.twohop.jobs import job_asker, job_facts
from recallscope.twohop.locate import locate_facts

with start() as job:
    attributions, matches = locate_facts(
        job_asker(job),
        facts_of(job.read("cohort"), job_facts(job)),
        job.read("knowledge"),
        job.setting("locate", Locate),
        job.setting("seed", int),
    )
    job.write("attributions", ATTRIBUTIONS, attributions)
    job.write("matches", MATCHES, matches)
