from recallscope.commonsense.features.judging import describe, judge_precision, score_relevance
from recallscope.commonsense.features.tables import DESCRIPTIONS, PUBLISHED_DESCRIPTIONS, RELEVANCE, VERDICTS
from recallscope.job import start
from recallscope.services.assistant import open_assistant

with start() as job:
    assistant, active, anchors = open_assistant(job), job.read("active"), job.read("anchors")
    published = job.read("published") if job.paths("published") else PUBLISHED_DESCRIPTIONS.frame()
    descriptions = describe(job.read("latents"), published, assistant)
    job.write("descriptions", DESCRIPTIONS, descriptions)
    job.write("relevance", RELEVANCE, score_relevance(active, anchors, descriptions, assistant))
    job.write("verdicts", VERDICTS, judge_precision(active, anchors, assistant))
