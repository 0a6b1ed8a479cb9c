from recallscope.config.twohop import Locate
from recallscope.job import start
from recallscope.tables.twohop import PASSWORD_ATTRIBUTIONS
from recallscope.twohop.jobs import job_asker
from recallscope.twohop.passwords import locate_passwords

with start() as job:
    count = min(job.setting("passwords", int), job.read("cohort").bridge_id.nunique())
    rows = locate_passwords(job_asker(job), count, job.setting("locate", Locate), job.setting("seed", int))
    job.write("attributions", PASSWORD_ATTRIBUTIONS, rows)
