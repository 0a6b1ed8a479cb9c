from recallscope.commonsense.prompts import few_shot_of
from recallscope.config.grading import Grading
from recallscope.job import start
from recallscope.methods.grading.own import OwnGrades
from recallscope.tables.parquet import read_table
from recallscope.tuning.evaluation import answers, evaluation_items, lens_curves
from recallscope.tuning.right_attributes import follow_right_attributes
from recallscope.tuning.tables import BASE_ANSWERS, BASE_LENS, RIGHT_ATTRIBUTES, TUNED_ANSWERS, TUNED_LENS
from recallscope.tuning.wildcards import run_columns

with start() as job:
    grades = OwnGrades(job.setting("grading", Grading))
    run, items, delta = run_columns(job), job.read("item_table"), job.input.get("delta")
    few_shots = {dataset: few_shot_of(job, own) for dataset, own in items.groupby("dataset")}
    asked = evaluation_items(items, run.get("trained_on"), job.setting("count"), job.setting("seed"))
    rows = answers(few_shots, asked, job.setting("rationale_tokens"), job.store, grades)
    job.write("answers", TUNED_ANSWERS if delta else BASE_ANSWERS, [run | row for row in rows])
    rows = []
    attributes, count = [], job.setting("lens_items")
    errors = job.read("errors") if job.paths("errors") else None
    for dataset, path in zip(job.setting("lens_on"), job.paths("anchors"), strict=True):
        held_out = evaluation_items(items[items["dataset"] == dataset], dataset, None, 0)[dataset]
        few_shot, anchors, keys = few_shots[dataset], read_table(path), run | {"trained_on": dataset}
        store = job.store("right_attributes", *few_shot.scope)
        found, curves = follow_right_attributes(few_shot, anchors, errors, held_out, count, store)
        rows += [
            keys | curve for curve in lens_curves(few_shot, anchors, held_out, count, job.store) + curves
        ]
        attributes += [keys | row for row in found]
    job.write("lens", TUNED_LENS if delta else BASE_LENS, rows)
    if not delta:
        job.write("attributes", RIGHT_ATTRIBUTES, attributes)
