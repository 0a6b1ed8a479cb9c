from recallscope.config.twohop import Score, Shortcuts
from recallscope.job import Job, start
from recallscope.twohop.shortcuts.classes import recall_classes
from recallscope.twohop.shortcuts.tables import CLASSES


def run(job: Job) -> None:
    measured = job.read("answers"), job.read("scores"), job.read("baselines")
    settings = job.setting("score", Score), job.setting("shortcuts", Shortcuts)
    job.write("classes", CLASSES, recall_classes(*measured, *settings, job.read("nulls")))


if __name__ == "__main__":
    with start() as job:
        run(job)
