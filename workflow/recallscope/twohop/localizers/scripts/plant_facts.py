from recallscope.config.localizers import Localizers
from recallscope.config.twohop import Locate
from recallscope.job import start
from recallscope.twohop.localizers.planted import plant_facts
from recallscope.twohop.localizers.tables import PLANTINGS

with start() as job:
    settings, locate = job.setting("localizers", Localizers), job.setting("locate", Locate)
    numbers = range(int(job.wildcards.shard), settings.planted.facts, locate.shards)
    job.save(
        PLANTINGS, plant_facts(job.model, job.store, numbers, settings, locate, job.setting("seed", int))
    )
