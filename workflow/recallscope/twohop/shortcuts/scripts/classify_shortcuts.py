from recallscope.config.twohop import Score, Shortcuts
from recallscope.job import Job, start
from recallscope.twohop.columns import BULKY
from recallscope.twohop.shortcuts.classes import recall_classes
from recallscope.twohop.shortcuts.tables import CLASSES


def run(job: Job) -> None:
    score, settings = job.setting("score", Score), job.setting("shortcuts", Shortcuts)
    scores, baselines, nulls = (
        job.read(name, neurons="own", neuron=score.neuron) for name in ("scores", "baselines", "nulls")
    )
    answers = job.read("answers", BULKY)
    job.write("classes", CLASSES, recall_classes(answers, scores, baselines, score, settings, nulls))


if __name__ == "__main__":
    with start() as job:
        run(job)
