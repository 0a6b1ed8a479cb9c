from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.twohop.localizers import figures as draw
from recallscope.twohop.localizers.summary import planted_checks, planted_recall
from recallscope.twohop.localizers.tables import PLANTED_CHECKS, PLANTED_RECALL

with start() as job:
    plantings, seed = job.read("plantings"), job.setting("seed", int)
    job.save(PLANTED_CHECKS, planted_checks(plantings, seed))
    table = job.save(PLANTED_RECALL, planted_recall(plantings, seed))
    save_figures(job.output.figures, {"planted_recall": lambda: draw.planted_recall(table)})
