from recallscope.job import start
from recallscope.tuning.export import merge

with start() as job:
    merge(dict(job.read("model").iloc[0]), job.input.delta, job.output.folder)
