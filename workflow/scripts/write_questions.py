from recallscope.config.dataset import Writing
from recallscope.job import start
from recallscope.tables.dataset import ATTRITION, CHAINS, FACTS, QUESTIONS, WRITING
from recallscope.twohop.candidates import read_candidates
from recallscope.twohop.questions import Writer, write_data_set
from recallscope.twohop.wording import load_wordings

with start() as job:
    settings = job.setting("questions", Writing)
    writer = Writer(load_wordings(settings.templates), settings.paraphrases)
    candidates, attrition = read_candidates(job)
    data = write_data_set(candidates, job.setting("size"), writer, attrition)
    job.write("chains", CHAINS, data.chains)
    job.write("facts", FACTS, data.facts)
    job.write("questions", QUESTIONS, data.questions)
    job.write("writing", WRITING, data.writing)
    job.write("attrition", ATTRITION, attrition.rows)
