from recallscope.commonsense.answers import answer_items, fitting
from recallscope.commonsense.items import seeded_items
from recallscope.commonsense.prompts import few_shot_of
from recallscope.commonsense.tables import ANSWERS
from recallscope.config.grading import Grading
from recallscope.job import start
from recallscope.methods.grading.own import OwnGrades

with start() as job:
    grades = OwnGrades(job.setting("grading", Grading))
    few_shot = few_shot_of(job)
    items = seeded_items(
        job.read("item_table"), job.wildcards.split, job.setting("candidates"), job.setting("seed")
    )
    items = list(fitting(few_shot, items, job.setting("rationale_tokens")))
    store = job.store("commonsense_answers", *few_shot.scope)
    rows = answer_items(few_shot, items, job.setting("rationale_tokens"), store, grades)
    job.write(
        "answers",
        ANSWERS,
        [{"model": job.wildcards.model, "dataset": job.wildcards.dataset} | row for row in rows],
    )
