from recallscope.config.twohop import Selection, Sensitivity
from recallscope.job import Job, start
from recallscope.twohop.neurons.selection import knowledge_neurons, password_neurons
from recallscope.twohop.neurons.sets import SetMaker
from recallscope.twohop.neurons.tables import KNOWLEDGE_NEURONS, NEURON_SETS, PASSWORD_NEURONS


def run(job: Job) -> None:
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
    job.write(
        "password_neurons", PASSWORD_NEURONS, password_neurons(job.read("password_attributions"), selection)
    )
    job.write("sets", NEURON_SETS, maker.rows(job.read("cohort")))


if __name__ == "__main__":
    with start() as job:
        run(job)
