from recallscope.commonsense.tracing.figures.catalogue import drawings
from recallscope.commonsense.tracing.figures.layout import TracingTables
from recallscope.job import start
from recallscope.report.style import save_figures

with start() as job:
    study = TracingTables({name: job.read(name) for name in job.input.keys()})  # noqa: SIM118
    save_figures(list(job.output), drawings(study, job.setting("mode")))
