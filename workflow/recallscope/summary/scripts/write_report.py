from recallscope.job import start
from recallscope.report.page.report import write_report
from recallscope.summary.page import job_report

with start() as job:
    write_report(job.output.page, job_report(job))
