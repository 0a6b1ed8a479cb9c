from recallscope.report.experiment import Experiment
from recallscope.twohop.calibration.tables import CALIBRATION

CALIBRATE = Experiment(
    "calibrate",
    "twohop",
    "Do the tests work where the truth is known?",
    "Each test is also run on small models that we built: composers, which use the bridge, and memorisers, "
    "which look the answer up. A test that cannot tell them apart says little about your model.",
    figures={"calibration": [CALIBRATION]},
    leading=[],
)
