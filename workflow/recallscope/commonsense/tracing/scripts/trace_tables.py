from recallscope.commonsense.tables import TOP_FIVE
from recallscope.commonsense.tracing.summary.catalogue import final_tables
from recallscope.commonsense.tracing.summary.run import TracingRun
from recallscope.job import start

with start() as job:
    tables = {"top_five": TOP_FIVE.frame()}
    tables |= {name: job.read(name) for name in job.input.keys() if job.paths(name)}  # noqa: SIM118
    runs = [
        TracingRun(pin.model, dataset, pin.layers, pin.heads, tables, job.setting("seed"))
        for pin in tables["models"].itertuples()
        for dataset in job.setting("datasets")
    ]
    for table, rows in final_tables(runs, job.setting("top_heads"), job.setting("related_share")):
        job.save(table, rows)
