from recallscope.job import start
from recallscope.report.figures import twohop as draw
from recallscope.report.figures.style import save_figures
from recallscope.report.twohop.conflicts import conflict_answers, conflicts
from recallscope.report.twohop.jobs import job_design
from recallscope.tables import recall

with start() as job:
    design = job_design(job)
    scores = job.write("conflicts", recall.CONFLICTS, conflicts(design, job.read("scores")))
    job.write("answers", recall.CONFLICT_ANSWERS, conflict_answers(design, job.read("answers")))
    drawings = {
        "conflict_hop1": lambda: draw.conflicts(scores, 1),
        "conflict_hop2": lambda: draw.conflicts(scores, 2),
    }
    save_figures(job.output.figures, drawings)
