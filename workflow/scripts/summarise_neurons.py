from recallscope.job import start
from recallscope.report.figures import neurons as draw
from recallscope.report.figures.style import save_figures
from recallscope.report.twohop.neurons import localization, neuron_layers, neuron_shares
from recallscope.tables import recall

with start() as job:
    found = job.read("neurons"), job.read("facts"), job.read("pins"), job.setting("seed", int)
    job.write("localization", recall.LOCALIZATION, localization(*found))
    layers = job.write("layers", recall.NEURON_LAYERS, neuron_layers(*found))
    shares = job.write("shares", recall.NEURON_SHARES, neuron_shares(found[0]))
    save_figures(job.output.figures, {"neuron_layers": lambda: draw.neuron_layers(layers, shares)})
