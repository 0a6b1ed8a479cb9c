from recallscope.commonsense.prompts import few_shot_of
from recallscope.commonsense.tracing.measure import OUTPUTS, TracingOptions, trace_items
from recallscope.job import start

with start() as job:
    few_shot = few_shot_of(job)
    study = job.setting("study", TracingOptions) if job.setting("study") else None
    store = job.store("traces", *few_shot.scope)
    results = trace_items(
        few_shot, job.read("anchors"), job.read("edits"), job.setting("traced"), study, store
    )
    for name, table in OUTPUTS.items():
        job.write(name, table, results[name])
