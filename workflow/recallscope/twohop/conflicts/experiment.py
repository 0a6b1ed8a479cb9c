from recallscope.report.experiment import Experiment
from recallscope.twohop.conflicts import claims, tables

CONFLICTS = Experiment(
    "conflicts",
    "twohop",
    "When the context disagrees",
    "A sentence before the question contradicts one of the facts, or has nothing to do with them.",
    figures={
        "conflict_hop1": [tables.CONFLICTS, tables.CONFLICT_ANSWERS],
        "conflict_hop2": [tables.CONFLICTS, tables.CONFLICT_ANSWERS],
    },
    leading=[],
    claims=claims.CLAIMS,
)
