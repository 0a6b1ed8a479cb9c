from recallscope.config.dataset import Writing
from recallscope.job import start
from recallscope.services.assistant import open_assistant
from recallscope.twohop.bridge.reserve import write_reserve
from recallscope.twohop.bridge.tables import RESERVE
from recallscope.twohop.data.assistant_writer import open_writer
from recallscope.twohop.data.candidates import read_candidates

with start() as job:
    writer = open_writer(job.setting("questions", Writing), open_assistant(job))
    writer.skip_checks, writer.prompts = job.setting("skip_checks"), job.setting("prompts")
    sampled = set(job.read("chains").chain_id)
    reserve = write_reserve(read_candidates(job)[0], sampled, job.setting("answers", int), writer)
    for table, rows in zip(RESERVE, reserve, strict=True):
        job.save(table, rows)
