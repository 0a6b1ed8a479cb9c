from recallscope.config.twohop import Locate
from recallscope.job import start
from recallscope.twohop.filter.cohort import facts_of
from recallscope.twohop.jobs import job_asker, job_facts
from recallscope.twohop.localizers.jobs import job_neighbours
from recallscope.twohop.localizers.ranking import rank_neurons
from recallscope.twohop.localizers.tables import RANKED_MATCHES, RANKINGS

with start() as job:
    rankings, matches = rank_neurons(
        job_asker(job),
        job.wildcards.localizer,
        facts_of(job.read("cohort"), job_facts(job)),
        job.read("knowledge"),
        job_neighbours(job)[0],
        job.setting("locate", Locate),
        job.setting("rivals", int),
        job.setting("seed", int),
    )
    job.save(RANKINGS, rankings)
    job.save(RANKED_MATCHES, matches)
