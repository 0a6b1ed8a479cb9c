from recallscope.job import start
from recallscope.report.dataset import pair_table
from recallscope.report.figures.dataset import draw_dataset
from recallscope.report.figures.style import save_figures
from recallscope.tables.dataset import PAIRS

with start() as job:
    pairs = pair_table(job.read("chains"), job.read("candidates"), job.read("candidate_facts"))
    job.write("pairs", PAIRS, pairs)
    save_figures(job.output.figures, {"dataset": lambda: draw_dataset(pairs, job.read("attrition"))})
