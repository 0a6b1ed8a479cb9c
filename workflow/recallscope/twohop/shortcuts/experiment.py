from recallscope.report.experiment import Experiment
from recallscope.report.layouts import Layout
from recallscope.twohop import layouts
from recallscope.twohop.shortcuts import claims, tables

SHORTCUTS = Experiment(
    "shortcuts",
    "twohop",
    "Right without recalling",
    "A model can reach the right answer without both facts, by guessing or by association.",
    figures={
        "shortcuts": [tables.SHORTCUTS],
        "recall_nulls": [tables.RECALL_NULLS],
        "shortcut_sensitivity": [tables.SHORTCUT_SENSITIVITY],
    },
    leading=["shortcuts"],
    claims=claims.CLAIMS,
    layouts={"twohop_table5": Layout(layouts.shortcuts, ("shortcuts",))},
)
