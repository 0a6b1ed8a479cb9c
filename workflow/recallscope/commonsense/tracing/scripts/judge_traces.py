from recallscope.commonsense.items import items_of
from recallscope.commonsense.tables import ERRORS, RELATED_TOKENS
from recallscope.commonsense.tracing.judging import judge_errors, relate_tokens
from recallscope.job import start
from recallscope.services.assistant import open_assistant

with start() as job:
    assistant = open_assistant(job)
    items = {item.item_id: item for item in items_of(job.read("item_table"))}
    job.write("errors", ERRORS, judge_errors(job.read("answers"), items, assistant) if assistant else [])
    related = relate_tokens(job.read("head_views"), job.read("anchors"), assistant)
    job.write("related_tokens", RELATED_TOKENS, related)
