from recallscope.agreement.cases import labelled_cases
from recallscope.agreement.sample import sample_csv
from recallscope.job import start
from recallscope.tables.files import write_text

with start() as job:
    cases = labelled_cases({name: job.read(name) for name in job.setting("tables")})
    write_text(job.output["sample"], sample_csv(cases, job.setting("count"), job.setting("seed")))
