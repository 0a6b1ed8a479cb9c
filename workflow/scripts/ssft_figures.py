from recallscope.job import start
from recallscope.report.figures.style import save_figures
from recallscope.report.figures.tuning import accuracy_figure, lens_figure, loss_figure

with start() as job:
    drawings = {
        "ssft_accuracy": lambda: accuracy_figure(job.read("accuracy")),
        "ssft_losses": lambda: loss_figure(job.read("losses")),
        "ssft_lens": lambda: lens_figure(job.read("lens")),
    }
    save_figures(list(job.output), drawings)
