from collections import defaultdict

from recallscope.config.twohop import Interventions, Score
from recallscope.job import start
from recallscope.registry import STUDIES, job_experiments
from recallscope.report.claims.rows import claim_row, contrast_rows
from recallscope.summary.claims import findings, tables_read
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS
from recallscope.tables.parquet import read_provenance, read_table

with start() as job:
    claims = [claim for experiment in job_experiments(job) for claim in experiment.claims]
    declared = {table.path: table for study in STUDIES for table in tables_read(study, claims)}
    files = defaultdict(list)
    for path in job.paths("tables"):
        files[declared[read_provenance(path)["table"]]].append(path)
    found = list(
        findings(
            {table: read_table(*paths) for table, paths in files.items()},
            claims,
            seed=job.setting("seed", int),
            score=job.setting("score", Score),
            interventions=job.setting("interventions", Interventions),
            tau=job.setting("tau", float),
        )
    )
    job.write("claims", CLAIMS, [claim_row(*each) for each in found])
    job.write("tests", CLAIM_TESTS, [row for each in found for row in contrast_rows(*each)])
