from recallscope.job import start
from recallscope.twohop.filter.summary import funnel
from recallscope.twohop.filter.tables import FUNNEL

with start() as job:
    job.save(FUNNEL, funnel(job.read("dataset_steps"), job.read("filter_steps")))
