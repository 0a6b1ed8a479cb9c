from recallscope.report.experiment import Experiment
from recallscope.report.layouts import Layout
from recallscope.tuning import claims, tables
from recallscope.tuning.layout import ssft

SSFT = Experiment(
    "ssft",
    "commonsense",
    "Training only those parts",
    "If they are where recall happens, training them should help more than training as many others.",
    figures={
        "ssft_accuracy": [tables.SSFT, tables.SSFT_DIFFERENCES],
        "ssft_losses": [tables.SSFT_LOSSES, tables.SSFT_COSTS],
        "ssft_lens": [tables.SSFT_LENS, tables.SSFT_LENS_ITEMS],
    },
    leading=["ssft_accuracy"],
    claims=claims.CLAIMS,
    layouts={"ssft": Layout(ssft, ("ssft",))},
)
