from recallscope.config.twohop import Interventions
from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.twohop.columns import BULKY
from recallscope.twohop.design import job_design, unguessable
from recallscope.twohop.interventions import figures as draw
from recallscope.twohop.interventions.summary import control_gaps, fact_checks, interventions
from recallscope.twohop.interventions.tables import (
    CONTROL_GAPS,
    FACT_CHECKS,
    INTERVENTIONS,
    UNGUESSABLE_INTERVENTIONS,
)

with start() as job:
    design, edited, answers = job_design(job), job.read("edited", BULKY), job.read("answers", BULKY)
    settings = job.setting("interventions", Interventions)
    rates = job.save(INTERVENTIONS, interventions(design, edited, answers, settings))
    harder = interventions(design, edited, unguessable(answers, job.read("guesses")), settings)
    job.save(UNGUESSABLE_INTERVENTIONS, harder)
    job.save(CONTROL_GAPS, control_gaps(design, edited, settings))
    checks = job.save(FACT_CHECKS, fact_checks(design, edited))
    drawings = {
        "interventions": lambda: draw.interventions(rates, settings.factor),
        "controls": lambda: draw.controls(rates, settings.factor),
        "doses": lambda: draw.doses(rates),
        "fact_checks": lambda: draw.fact_checks(checks),
    }
    save_figures(job.output.figures, drawings)
