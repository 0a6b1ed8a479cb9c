from recallscope.commonsense.anchors import find_anchors
from recallscope.commonsense.edits import propose_edits
from recallscope.commonsense.items import items_of
from recallscope.commonsense.own_files import Audience, read_anchors, read_edits
from recallscope.commonsense.tables import ANCHORS, EDITS
from recallscope.config.commonsense import Authorship, Counterfactuals
from recallscope.job import start
from recallscope.services.assistant import open_assistant

with start() as job:
    items = {item.item_id: item for item in items_of(job.read("item_table"))}
    audience = Audience(job.wildcards.model, job.wildcards.dataset, items, **job.setting("names"))
    anchoring, editing = job.setting("anchors", Authorship), job.setting("counterfactuals", Counterfactuals)
    phrases = read_anchors(anchoring.file, audience) if anchoring.file else None
    swaps = read_edits(editing.file, audience) if editing.file else None
    assistant = open_assistant(job)
    anchors = find_anchors(job.read("answers"), items, anchoring.maker(assistant), phrases)
    edits = propose_edits(
        anchors,
        editing.attempts,
        editing.swap_options,
        editing.maker(assistant),
        swaps,
        job.setting("positions"),
    )
    job.write("anchors", ANCHORS, anchors)
    job.write("edits", EDITS, edits)
