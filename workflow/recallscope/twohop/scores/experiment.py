from recallscope.report.experiment import Experiment
from recallscope.report.layouts import Layout
from recallscope.twohop import layouts
from recallscope.twohop.scores import claims, tables

SCORES = Experiment(
    "scores",
    "twohop",
    "Is each fact recalled?",
    "Each fact's neurons are watched during the two-hop question, and compared with a question about that "
    "fact alone.",
    figures={
        "accuracy": [tables.ACCURACY],
        "errors": [tables.ERROR_KINDS],
        "kn_scores": [tables.KN_SCORES],
        "score_sensitivity": [tables.SCORE_SENSITIVITY],
        "activity_case": [],
        "activity_mean": [],
    },
    leading=["kn_scores"],
    claims=claims.CLAIMS,
    layouts={"twohop_table1": Layout(layouts.kn_scores, ("kn_scores",))},
)
