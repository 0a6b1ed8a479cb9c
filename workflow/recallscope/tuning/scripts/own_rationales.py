from collections.abc import Sequence

from recallscope.commonsense.answers import answer_items, fitting
from recallscope.commonsense.items import Item, seeded_items
from recallscope.commonsense.prompts import few_shot_of
from recallscope.config.grading import Grading
from recallscope.job import start
from recallscope.methods.grading.own import OwnGrades
from recallscope.tuning.rationales import collect, from_answers
from recallscope.tuning.tables import SAMPLES
from recallscope.tuning.wildcards import run_columns

with start() as job:
    grades = OwnGrades(job.setting("grading", Grading))
    few_shot = few_shot_of(job)
    store = job.store("commonsense_answers", *few_shot.scope)

    def write(items: Sequence[Item]) -> list[str]:
        return from_answers(answer_items(few_shot, items, job.setting("rationale_tokens"), store, grades))

    items = seeded_items(job.read("item_table"), "train", None, job.setting("seed"))
    items = list(fitting(few_shot, items, job.setting("rationale_tokens")))
    rows = collect(items, write, job.setting("count"), job.wildcards.trained_on)
    job.write("samples", SAMPLES, [run_columns(job) | {"made_by": "model"} | row for row in rows])
