from recallscope.config.twohop import Interventions
from recallscope.job import start
from recallscope.report.figures import twohop as draw
from recallscope.report.figures.style import save_figures
from recallscope.report.twohop.design import unguessable
from recallscope.report.twohop.interventions import control_gaps, fact_checks, interventions
from recallscope.report.twohop.jobs import job_design
from recallscope.tables import recall

with start() as job:
    design, edited, answers = job_design(job), job.read("edited"), job.read("answers")
    settings = job.setting("interventions", Interventions)
    rates = job.write("interventions", recall.INTERVENTIONS, interventions(design, edited, answers, settings))
    harder = interventions(design, edited, unguessable(answers, job.read("guesses")), settings)
    job.write("unguessable", recall.UNGUESSABLE_INTERVENTIONS, harder)
    job.write("gaps", recall.CONTROL_GAPS, control_gaps(design, edited, settings))
    checks = job.write("checks", recall.FACT_CHECKS, fact_checks(design, edited))
    drawings = {
        "interventions": lambda: draw.interventions(rates, settings.factor),
        "controls": lambda: draw.controls(rates, settings.factor),
        "doses": lambda: draw.doses(rates),
        "fact_checks": lambda: draw.fact_checks(checks),
    }
    save_figures(job.output.figures, drawings)
