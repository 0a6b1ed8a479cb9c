from recallscope.report.experiment import Experiment
from recallscope.twohop.comparison import tables

COMPARISON = Experiment(
    "comparison",
    "twohop",
    "How the models differ",
    "Differences between models on the same chains, and whether they keep a fact in the same neurons.",
    figures={"model_differences": [tables.MODEL_DIFFERENCES], "neuron_overlap": [tables.NEURON_OVERLAP]},
    leading=[],
)
