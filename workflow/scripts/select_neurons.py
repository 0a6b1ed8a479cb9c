from recallscope.config.twohop import Selection, Sensitivity
from recallscope.job import start
from recallscope.tables.twohop import KNOWLEDGE_NEURONS, NEURON_SETS, PASSWORD_NEURONS
from recallscope.twohop.neuron_sets import SetMaker
from recallscope.twohop.selection import knowledge_neurons, password_neurons

with start() as job:
    attributions, pin = job.read("attributions"), job.read("model").iloc[0]
    selection = job.setting("selection", Selection)
    maker = SetMaker(
        attributions,
        job.read("matches"),
        job.read("facts"),
        (int(pin.layers), int(pin.neurons)),
        selection,
        job.setting("sensitivity", Sensitivity),
        job.setting("draws", int),
        job.setting("seed", int),
    )
    job.write("neurons", KNOWLEDGE_NEURONS, knowledge_neurons(attributions, selection))
    job.write("passwords", PASSWORD_NEURONS, password_neurons(job.read("passwords"), selection))
    job.write("sets", NEURON_SETS, maker.rows(job.read("cohort")))
