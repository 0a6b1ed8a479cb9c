from recallscope.job import start
from recallscope.tuning.components import check_counts

with start() as job:
    pin = job.read("model").iloc[0]
    check_counts(job.setting("heads"), job.setting("mlps"), pin["layers"] * pin["heads"], pin["layers"])
