from recallscope.config.twohop import Interventions, Score
from recallscope.job import start
from recallscope.registry import job_experiments
from recallscope.report.claims.rows import claim_row, contrast_rows
from recallscope.summary.claims import stored_findings
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS

with start() as job:
    found = list(
        stored_findings(
            job.paths("tables"),
            [claim for experiment in job_experiments(job) for claim in experiment.claims],
            seed=job.setting("seed", int),
            score=job.setting("score", Score),
            interventions=job.setting("interventions", Interventions),
            tau=job.setting("tau", float),
        )
    )
    job.write("claims", CLAIMS, [claim_row(*each) for each in found])
    job.write("tests", CLAIM_TESTS, [row for each in found for row in contrast_rows(*each)])
