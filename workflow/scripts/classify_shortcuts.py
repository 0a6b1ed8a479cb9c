from recallscope.config.twohop import Shortcuts
from recallscope.job import start
from recallscope.report.figures import twohop as draw
from recallscope.report.figures.style import save_figures
from recallscope.report.twohop.jobs import job_design
from recallscope.report.twohop.shortcuts import recall_nulls, shortcuts
from recallscope.tables import recall
from recallscope.tables.twohop import CLASSES
from recallscope.twohop.shortcuts import recall_classes

with start() as job:
    design, settings = job_design(job), job.setting("shortcuts", Shortcuts)
    raw = job.read("answers"), job.read("scores"), job.read("baselines")
    classes = job.write("classes", CLASSES, recall_classes(*raw, design.score, settings, job.read("nulls")))
    chosen = job.write(
        "shortcuts", recall.SHORTCUTS, shortcuts(design, classes, [design.score.position], [settings.tau])
    )
    every = shortcuts(design, classes, design.score.with_strict(), settings.every_tau())
    others = job.write("sensitivity", recall.SHORTCUT_SENSITIVITY, every)
    nulls = job.write("nulls", recall.RECALL_NULLS, recall_nulls(design, classes, settings.tau))
    drawings = {
        "recall_nulls": lambda: draw.recall_nulls(nulls, design.score.position),
        "shortcuts": lambda: draw.shortcuts(chosen),
        "shortcut_sensitivity": lambda: draw.shortcut_sensitivity(others),
    }
    save_figures(job.output.figures, drawings)
