from recallscope.config.dataset import Writing
from recallscope.job import start
from recallscope.services.assistant import open_assistant
from recallscope.twohop.data.assistant_writer import open_writer
from recallscope.twohop.data.candidates import read_candidates
from recallscope.twohop.data.questions import write_data_set
from recallscope.twohop.data.tables import ATTRITION, CHAINS, CLOZES, FACTS, QUESTIONS, WRITING

with start() as job:
    writer = open_writer(job.setting("questions", Writing), open_assistant(job))
    writer.prompts = job.setting("prompts")
    candidates, attrition = read_candidates(job)
    data = write_data_set(candidates, job.setting("size"), writer, attrition)
    job.write("chains", CHAINS, data.chains)
    job.write("facts", FACTS, data.facts)
    job.write("questions", QUESTIONS, data.questions)
    job.write("writing", WRITING, data.writing)
    job.save(CLOZES, data.clozes)
    job.save(ATTRITION, attrition.rows)
