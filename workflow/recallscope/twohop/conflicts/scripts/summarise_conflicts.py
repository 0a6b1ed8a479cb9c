from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.twohop.columns import BULKY
from recallscope.twohop.conflicts import figures as draw
from recallscope.twohop.conflicts.summary import conflict_answers, conflicts
from recallscope.twohop.conflicts.tables import CONFLICT_ANSWERS, CONFLICTS
from recallscope.twohop.design import job_design

with start() as job:
    design = job_design(job)
    own = job.read("scores", neurons="own", neuron=design.score.neuron)
    scores = job.save(CONFLICTS, conflicts(design, own))
    job.save(CONFLICT_ANSWERS, conflict_answers(design, job.read("answers", BULKY)))
    drawings = {
        "conflict_hop1": lambda: draw.conflicts(scores, 1),
        "conflict_hop2": lambda: draw.conflicts(scores, 2),
    }
    save_figures(job.output.figures, drawings)
