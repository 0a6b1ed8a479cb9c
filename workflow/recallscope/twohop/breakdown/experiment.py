from recallscope.report.experiment import Experiment
from recallscope.twohop.breakdown import tables

BREAKDOWN = Experiment(
    "breakdown",
    "twohop",
    "Which chains are hard",
    "Accuracy by relation, by the kind of bridge and by the subject's popularity.",
    figures={"by_relation": [tables.BREAKDOWN], "by_bridge_and_popularity": [tables.BREAKDOWN]},
    leading=[],
)
