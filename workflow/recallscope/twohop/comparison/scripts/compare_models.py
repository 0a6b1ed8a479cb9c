from recallscope.config.twohop import Interventions, Score
from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.breakdown.summary import chain_measures
from recallscope.twohop.columns import BULKY
from recallscope.twohop.comparison import figures as draw
from recallscope.twohop.comparison.summary import known_chains, model_differences, neuron_overlap
from recallscope.twohop.comparison.tables import MODEL_DIFFERENCES, NEURON_OVERLAP
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.neurons.tables import KNOWLEDGE_NEURONS
from recallscope.twohop.scores.tables import ANSWERS
from recallscope.twohop.shortcuts.tables import CLASSES

with start() as job:
    # There are none of these if no model's neurons can be read.
    tables = {
        "answers": ANSWERS,
        "edited": EDITED,
        "classes": CLASSES,
        "pins": MODEL_PIN,
        "neurons": KNOWLEDGE_NEURONS,
    }
    answers, edited, classes, pins, neurons = (
        job.read(name, BULKY) if job.paths(name) else table.frame() for name, table in tables.items()
    )
    chains, seed = job.read("chains"), job.setting("seed", int)
    known = known_chains(chains, job.read("knowledge"), job.setting("known_share", float))
    settings = (
        job.setting("interventions", Interventions),
        job.setting("score", Score),
        job.setting("tau", float),
    )
    measured = chain_measures(answers, edited, classes, *settings)
    rows = model_differences(job.setting("models"), chains, known, measured, seed)
    differences = job.save(MODEL_DIFFERENCES, rows)
    overlap = job.save(NEURON_OVERLAP, neuron_overlap(pins, neurons, job.read("facts"), seed))
    drawings = {
        "model_differences": lambda: draw.model_differences(differences),
        "neuron_overlap": lambda: draw.neuron_overlap(overlap),
    }
    save_figures(job.output.figures, drawings)
