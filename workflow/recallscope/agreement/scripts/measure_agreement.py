from recallscope.agreement.cases import labelled_cases
from recallscope.agreement.sample import read_labels
from recallscope.agreement.summary import agreement_table
from recallscope.agreement.tables import AGREEMENT
from recallscope.job import start

with start() as job:
    cases = labelled_cases({name: job.read(name) for name in job.setting("tables")})
    labels = read_labels(job.paths("labels")[0], cases)
    job.save(AGREEMENT, agreement_table(cases, labels, job.setting("judge"), job.setting("seed")))
