from recallscope.job import start
from recallscope.report.features import tuned_precision
from recallscope.tables.features import TUNED_FEATURE_PRECISION

with start() as job:
    settings = job.setting("runs"), job.setting("datasets"), job.setting("seed")
    rows = tuned_precision(job.read("verdicts"), job.read("tuned"), *settings)
    job.write("precision", TUNED_FEATURE_PRECISION, rows)
