from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.twohop.neurons import figures as draw
from recallscope.twohop.neurons.summary import localization, neuron_layers, neuron_shares
from recallscope.twohop.neurons.tables import LOCALIZATION, NEURON_LAYERS, NEURON_SHARES

with start() as job:
    found = job.read("neurons"), job.read("facts"), job.read("pins"), job.setting("seed", int)
    job.save(LOCALIZATION, localization(*found))
    layers = job.save(NEURON_LAYERS, neuron_layers(*found))
    shares = job.save(NEURON_SHARES, neuron_shares(found[0]))
    save_figures(job.output.figures, {"neuron_layers": lambda: draw.neuron_layers(layers, shares)})
