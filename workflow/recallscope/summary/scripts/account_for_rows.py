from pathlib import Path

from recallscope.job import start
from recallscope.summary.fates import chain_fates, item_fates
from recallscope.tables.fates import FATES
from recallscope.tables.parquet import read_table

with start() as job:
    rows = []
    if job.paths("rows"):
        rows += chain_fates(*map(job.read, ("rows", "chains", "facts", "knowledge", "chain_fates")))
    sources, items = (
        {Path(path).stem: path for path in job.paths(name)} for name in ("item_rows", "item_table")
    )
    for answers, traced in zip(job.paths("answers"), job.paths("traced"), strict=True):
        model, dataset = Path(answers).parts[-4:-2]
        tables = map(read_table, (sources[dataset], items[dataset], answers, traced))
        found = item_fates(*tables, drawn=job.setting("candidates"), seed=job.setting("seed"))
        rows += ({"model": model} | row for row in found)
    job.save(FATES, rows)
