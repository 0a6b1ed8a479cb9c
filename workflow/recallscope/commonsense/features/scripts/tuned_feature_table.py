from recallscope.commonsense.features.summary import tuned_precision
from recallscope.commonsense.features.tables import TUNED_FEATURE_PRECISION
from recallscope.job import start

with start() as job:
    settings = job.setting("runs"), job.setting("datasets"), job.setting("seed")
    rows = tuned_precision(job.read("verdicts"), job.read("tuned"), *settings)
    job.save(TUNED_FEATURE_PRECISION, rows)
