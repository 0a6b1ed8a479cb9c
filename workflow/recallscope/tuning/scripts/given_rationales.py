from functools import partial

from recallscope.commonsense.anchors import author
from recallscope.commonsense.items import seeded_items
from recallscope.job import start
from recallscope.services.assistant import open_assistant
from recallscope.tuning.rationales import collect, from_assistant, from_dataset
from recallscope.tuning.tables import SAMPLES
from recallscope.tuning.wildcards import run_columns

with start() as job:
    items, assistant = (
        seeded_items(job.read("item_table"), "train", None, job.setting("seed")),
        open_assistant(job),
    )
    write = partial(from_assistant, assistant) if assistant else from_dataset
    common = run_columns(job) | {"made_by": author(assistant) if assistant else "dataset"}
    rows = collect(items, write, job.setting("count"), job.wildcards.trained_on)
    job.write("samples", SAMPLES, [common | row for row in rows])
