from recallscope.config.twohop import Interventions
from recallscope.job import start
from recallscope.report.figures import twohop as draw
from recallscope.report.figures.style import save_figures
from recallscope.report.twohop.breakdown import breakdown
from recallscope.report.twohop.jobs import job_design
from recallscope.tables import recall

with start() as job:
    raw = job.read("answers"), job.read("edited"), job.read("classes")
    rows = breakdown(
        job_design(job), *raw, job.setting("interventions", Interventions), job.setting("tau", float)
    )
    table = job.write("breakdown", recall.BREAKDOWN, rows)
    drawings = {
        "by_relation": lambda: draw.breakdown(table, ["relation1", "relation2"]),
        "by_bridge_and_popularity": lambda: draw.breakdown(table, ["bridge_type", "popularity"]),
    }
    save_figures(job.output.figures, drawings)
