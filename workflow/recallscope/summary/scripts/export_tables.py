from pathlib import Path

from recallscope.job import start
from recallscope.registry import job_experiments
from recallscope.report.experiment import final_tables_of
from recallscope.report.exports import export
from recallscope.report.layouts import wide_sheets
from recallscope.report.sheets import long_sheet
from recallscope.tables.parquet import read_table

with start() as job:
    tables = {Path(path).stem: read_table(path) for path in [*job.paths("tables"), *job.paths("arranged")]}
    experiments = job_experiments(job)
    own = final_tables_of(experiments)
    export(job.output.long, {name: long_sheet(name, frame, own.get(name)) for name, frame in tables.items()})
    layouts = {name: layout for each in experiments for name, layout in each.layouts.items()}
    export(job.output.get("wide", []), wide_sheets(layouts, tables))
