from pathlib import Path

from recallscope.job import start
from recallscope.report.exports import export
from recallscope.report.layouts import wide_sheets
from recallscope.report.sheets import long_sheet
from recallscope.tables.parquet import read_table

with start() as job:
    tables = {Path(path).stem: read_table(path) for path in job.paths("tables")}
    export(job.output.long, {name: long_sheet(name, frame) for name, frame in tables.items()})
    export(job.output.get("wide", []), wide_sheets(tables))
