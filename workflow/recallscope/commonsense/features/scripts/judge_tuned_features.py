from recallscope.commonsense.features.judging import judge_tuned
from recallscope.commonsense.features.tables import TUNED_VERDICTS
from recallscope.job import start
from recallscope.services.assistant import open_assistant

with start() as job:
    verdicts = judge_tuned(job.read("active"), job.read("anchors"), open_assistant(job))
    job.write("verdicts", TUNED_VERDICTS, verdicts)
