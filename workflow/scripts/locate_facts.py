from recallscope.config.twohop import Locate
from recallscope.job import start
from recallscope.tables.twohop import ATTRIBUTIONS, MATCHES
from recallscope.twohop.jobs import job_asker, job_facts
from recallscope.twohop.locate import locate_facts

with start() as job:
    cohort, facts = job.read("cohort"), job_facts(job)
    attributions, matches = locate_facts(
        job_asker(job),
        facts[facts.fact_id.isin([*cohort.fact1_id, *cohort.fact2_id])],
        job.read("knowledge"),
        job.setting("locate", Locate),
        job.setting("seed", int),
    )
    job.write("attributions", ATTRIBUTIONS, attributions)
    job.write("matches", MATCHES, matches)
