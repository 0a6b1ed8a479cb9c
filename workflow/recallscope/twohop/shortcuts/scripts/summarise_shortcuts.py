from recallscope.config.twohop import Shortcuts
from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.twohop.design import job_design
from recallscope.twohop.shortcuts import figures as draw
from recallscope.twohop.shortcuts.summary import recall_nulls, shortcuts
from recallscope.twohop.shortcuts.tables import RECALL_NULLS, SHORTCUT_SENSITIVITY, SHORTCUTS

with start() as job:
    design, settings = job_design(job), job.setting("shortcuts", Shortcuts)
    classes = job.read("classes")
    chosen = job.save(SHORTCUTS, shortcuts(design, classes, [design.score.position], [settings.tau]))
    every = shortcuts(design, classes, design.score.with_strict(), settings.every_tau())
    others = job.save(SHORTCUT_SENSITIVITY, every)
    nulls = job.save(RECALL_NULLS, recall_nulls(design, classes, settings.tau))
    drawings = {
        "recall_nulls": lambda: draw.recall_nulls(nulls, design.score.position),
        "shortcuts": lambda: draw.shortcuts(chosen),
        "shortcut_sensitivity": lambda: draw.shortcut_sensitivity(others),
    }
    save_figures(job.output.figures, drawings)
