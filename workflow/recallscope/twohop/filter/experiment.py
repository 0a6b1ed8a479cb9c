from recallscope.report.experiment import Experiment
from recallscope.twohop.filter import tables

FILTER = Experiment(
    "filter",
    "twohop",
    "What the model knows",
    "Only chains whose two facts it knows are studied.",
    tables=[tables.FUNNEL],
)
