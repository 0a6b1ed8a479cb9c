from recallscope.config.twohop import Locate
from recallscope.job import Job, start
from recallscope.twohop.jobs import job_asker
from recallscope.twohop.neurons.passwords import locate_passwords
from recallscope.twohop.neurons.tables import PASSWORD_ATTRIBUTIONS


def run(job: Job) -> None:
    count = min(job.setting("passwords", int), job.read("cohort").bridge_id.nunique())
    rows = locate_passwords(job_asker(job), count, job.setting("locate", Locate), job.setting("seed", int))
    job.write("password_attributions", PASSWORD_ATTRIBUTIONS, rows)


if __name__ == "__main__":
    with start() as job:
        run(job)
