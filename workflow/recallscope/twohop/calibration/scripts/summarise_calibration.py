from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.twohop.calibration import figures as draw
from recallscope.twohop.calibration.summary import calibration
from recallscope.twohop.calibration.tables import CALIBRATION

with start() as job:
    table = job.save(CALIBRATION, calibration(job.read("testbeds"), job.setting("seed", int)))
    save_figures(job.output.figures, {"calibration": lambda: draw.calibration(table)})
