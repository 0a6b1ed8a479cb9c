from pathlib import Path

from recallscope.job import start
from recallscope.summary.fates import chain_fates, item_fates
from recallscope.tables.fates import FATES
from recallscope.tables.parquet import read_table
from recallscope.tables.schema import Rows

with start() as job:
    rows: Rows = []
    if job.paths("rows"):
        rows += chain_fates(*map(job.read, ("rows", "chains", "facts", "knowledge", "chain_fates")))
    sources, items = (
        {Path(path).stem: path for path in job.paths(name)} for name in ("item_rows", "item_table")
    )
    for answers, traced in zip(job.paths("answers"), job.paths("traced"), strict=True):
        model, dataset = Path(answers).parts[-4:-2]
        given = read_table(sources[dataset]), read_table(items[dataset])
        measured = read_table(answers), read_table(traced)
        found = item_fates(*given, *measured, job.setting("candidates"), job.setting("seed"))
        rows += ({"model": model} | row for row in found)
    job.save(FATES, rows)
