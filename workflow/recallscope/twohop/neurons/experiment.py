from recallscope.report.experiment import Experiment
from recallscope.twohop.neurons import claims, tables

LOCATE = Experiment(
    "locate",
    "twohop",
    "Where the facts are",
    "Each fact's knowledge neurons are found on questions about that fact alone.",
    figures={"neuron_layers": [tables.NEURON_LAYERS, tables.LOCALIZATION, tables.NEURON_SHARES]},
    leading=[],
    claims=claims.CLAIMS,
)
