from recallscope.job import start
from recallscope.twohop.data.candidates import write_candidates
from recallscope.twohop.data.chain_files import read_chain_file
from recallscope.twohop.data.facts import Attrition
from recallscope.twohop.data.own_chains import own_chains
from recallscope.twohop.data.tables import FILE_ROWS

with start() as job:
    attrition = Attrition()
    records = read_chain_file(job.input.file, job.setting("columns"))
    write_candidates(job, own_chains(records, attrition, job.setting("skip_checks")), attrition)
    job.save(FILE_ROWS, attrition.sources)
