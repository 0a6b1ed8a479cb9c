from recallscope.report.experiment import Experiment
from recallscope.report.layouts import Layout
from recallscope.twohop import layouts
from recallscope.twohop.interventions import claims, tables

INTERVENTIONS = Experiment(
    "interventions",
    "twohop",
    "Does recall cause the answer?",
    "If it does, turning the neurons up should repair wrong answers and turning them off should break "
    "right ones.",
    figures={
        "interventions": [tables.INTERVENTIONS, tables.UNGUESSABLE_INTERVENTIONS],
        "controls": [tables.INTERVENTIONS, tables.CONTROL_GAPS],
        "doses": [tables.INTERVENTIONS],
        "fact_checks": [tables.FACT_CHECKS],
    },
    leading=["interventions"],
    claims=claims.CLAIMS,
    layouts={
        "twohop_table2": Layout(layouts.interventions, ("interventions", "accuracy")),
        "twohop_table3": Layout(layouts.interventions_by_prompting, ("interventions",)),
    },
)
