from recallscope.job import start
from recallscope.report.groups import where
from recallscope.report.style import save_figures
from recallscope.twohop.bridge.figures import by_group
from recallscope.twohop.bridge.summary import job_summary
from recallscope.twohop.bridge.tables import BRIDGE_SHORTCUTS

with start() as job:
    chosen = {name: job.setting(name) for name in ("position", "tau")}
    classes = where(job.read("classes"), prompting="no_cot", **chosen)
    table = job.save(BRIDGE_SHORTCUTS, job_summary(job).by_shortcut(classes))
    splits = {"by the paper's class": ["shortcut", "class"]}
    save_figures(job.output.figures, {"bridge_shortcuts": lambda: by_group(table, splits)})
