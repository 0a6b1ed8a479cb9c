from recallscope.job import start
from recallscope.twohop.data.candidates import write_candidates
from recallscope.twohop.data.chain_files import read_chain_file
from recallscope.twohop.data.facts import Attrition
from recallscope.twohop.data.own_chains import own_chains

with start() as job:
    attrition = Attrition()
    write_candidates(job, own_chains(read_chain_file(job.input.file), attrition), attrition)
