from recallscope.config.twohop import Interventions, Score
from recallscope.job import start
from recallscope.report.claims.gather import findings, input_name, tables_of
from recallscope.report.claims.rows import claim_row, contrast_rows
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS

with start() as job:
    names = {table: input_name(table) for study in ("twohop", "commonsense") for table in tables_of(study)}
    found = list(
        findings(
            {table: job.read(name) for table, name in names.items() if job.paths(name)},
            seed=job.setting("seed", int),
            score=job.setting("score", Score),
            interventions=job.setting("interventions", Interventions),
            tau=job.setting("tau", float),
        )
    )
    job.write("claims", CLAIMS, [claim_row(*each) for each in found])
    job.write("tests", CLAIM_TESTS, [row for each in found for row in contrast_rows(*each)])
