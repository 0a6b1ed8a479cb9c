from recallscope.job import start
from recallscope.report.twohop.neurons import funnel
from recallscope.tables.recall import FUNNEL

with start() as job:
    job.write("funnel", FUNNEL, funnel(job.read("dataset_steps"), job.read("filter_steps")))
