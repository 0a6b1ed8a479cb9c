from recallscope.job import start
from recallscope.tables.twohop import KNOWLEDGE
from recallscope.twohop.jobs import job_asker, job_facts
from recallscope.twohop.knowledge import ask_facts

with start() as job:
    job.write("knowledge", KNOWLEDGE, ask_facts(job_asker(job), job_facts(job), job.read("questions")))
