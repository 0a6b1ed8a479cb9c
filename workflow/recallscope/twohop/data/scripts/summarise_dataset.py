from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.twohop.data.figures import draw_dataset
from recallscope.twohop.data.summary import pair_table
from recallscope.twohop.data.tables import PAIRS

with start() as job:
    pairs = pair_table(job.read("chains"), job.read("candidates"), job.read("candidate_facts"))
    job.save(PAIRS, pairs)
    save_figures(job.output.figures, {"dataset": lambda: draw_dataset(pairs, job.read("attrition"))})
