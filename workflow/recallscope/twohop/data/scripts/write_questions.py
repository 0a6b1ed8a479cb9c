from recallscope.config.dataset import Dataset, Writing
from recallscope.job import start
from recallscope.services.assistant import open_assistant
from recallscope.twohop.data.assistant_writer import open_writer
from recallscope.twohop.data.candidates import read_candidates
from recallscope.twohop.data.data_set import write_data_set
from recallscope.twohop.data.source_rows import drawn_rows, with_fates
from recallscope.twohop.data.tables import ATTRITION, CHAINS, CLOZES, FACTS, QUESTIONS, SOURCE_ROWS, WRITING

with start() as job:
    writer = open_writer(job.setting("questions", Writing), open_assistant(job))
    writer.skip_checks = job.setting("skip_checks")
    writer.prompts = job.setting("prompts")
    candidates, attrition = read_candidates(job)
    data = write_data_set(candidates, job.setting("size"), writer, attrition)
    if job.setting("size"):  # read beside the rule's settings, so that another limit reruns nothing
        Dataset.model_validate(job.config.get("dataset", {})).check_size(len(data.chains))
    job.write("chains", CHAINS, data.chains)
    job.write("facts", FACTS, data.facts)
    job.write("questions", QUESTIONS, data.questions)
    job.write("writing", WRITING, data.writing)
    job.save(CLOZES, data.clozes)
    job.save(ATTRITION, attrition.rows)
    own = job.paths("file_rows")
    rows = job.read("file_rows").to_dict("records") if own else drawn_rows(candidates, attrition)
    job.save(SOURCE_ROWS, with_fates(rows, attrition))
