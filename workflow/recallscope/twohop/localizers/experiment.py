from recallscope.report.experiment import Experiment
from recallscope.twohop.localizers import tables

BY_LOCALIZER = Experiment(
    "by_localizer",
    "twohop",
    "The same with other neurons",
    "Scores, interventions and conflicts are measured again, on the neurons that other localizers find.",
    figures={"by_localizer": [tables.KN_SCORES_BY_LOCALIZER, tables.CONTROL_GAPS_BY_LOCALIZER]},
    leading=[],
    tables=[
        tables.SCORE_SENSITIVITY_BY_LOCALIZER,
        tables.INTERVENTIONS_BY_LOCALIZER,
        tables.FACT_CHECKS_BY_LOCALIZER,
        tables.CONFLICTS_BY_LOCALIZER,
    ],
)
LOCALIZERS = Experiment(
    "localizers",
    "twohop",
    "Whose neurons belong to the fact?",
    "A localizer is a way to find a fact's neurons. Turning a good one's off breaks that fact and no other.",
    figures={"localizers": [tables.LOCALIZERS]},
    leading=[],
)
PLANTED_FACTS = Experiment(
    "planted_facts",
    "twohop",
    "Finding neurons that are known",
    "Invented facts are tuned into neurons of our choice. A good localizer finds those again.",
    figures={"planted_recall": [tables.PLANTED_RECALL, tables.PLANTED_CHECKS]},
    leading=[],
)
