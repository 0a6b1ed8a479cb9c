from recallscope.job import start
from recallscope.report.page.jobs import job_report
from recallscope.report.page.report import write_report

with start() as job:
    write_report(job.output.page, job_report(job))
