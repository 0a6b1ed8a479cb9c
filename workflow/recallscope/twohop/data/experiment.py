from recallscope.report.experiment import Experiment
from recallscope.twohop.data import tables

DATASET = Experiment(
    "dataset",
    "twohop",
    "The questions",
    "Where the chains come from.",
    figures={"dataset": [tables.PAIRS]},
    leading=[],
)
