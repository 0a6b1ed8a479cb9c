from recallscope.config.twohop import Interventions
from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.twohop.breakdown import figures as draw
from recallscope.twohop.breakdown.summary import breakdown
from recallscope.twohop.breakdown.tables import BREAKDOWN
from recallscope.twohop.columns import BULKY
from recallscope.twohop.design import job_design

with start() as job:
    raw = job.read("answers", BULKY), job.read("edited", BULKY), job.read("classes")
    rows = breakdown(
        job_design(job), *raw, job.setting("interventions", Interventions), job.setting("tau", float)
    )
    table = job.save(BREAKDOWN, rows)
    drawings = {
        "by_relation": lambda: draw.breakdown(table, ["relation1", "relation2"]),
        "by_bridge_and_popularity": lambda: draw.breakdown(table, ["bridge_type", "popularity"]),
    }
    save_figures(job.output.figures, drawings)
