from recallscope.job import start
from recallscope.report.figures.style import save_figures
from recallscope.report.figures.tracing.catalogue import drawings
from recallscope.report.figures.tracing.layout import Study

with start() as job:
    study = Study({name: job.read(name) for name in job.input.keys()})  # noqa: SIM118
    save_figures(list(job.output), drawings(study, job.setting("mode")))
