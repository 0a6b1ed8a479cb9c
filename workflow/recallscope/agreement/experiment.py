from recallscope.agreement import tables
from recallscope.agreement.layout import agreement_sheet
from recallscope.report.experiment import Experiment
from recallscope.report.layouts import Layout

AGREEMENT = Experiment(
    "agreement",
    "commonsense",
    "Can the assistant be trusted?",
    "Another language model made some of this study's labels. You labelled a sample of the same cases.",
    tables=[tables.AGREEMENT],
    layouts={"agreement": Layout(agreement_sheet, ("agreement",))},
)
