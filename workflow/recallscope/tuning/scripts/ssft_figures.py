from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.tuning.figures import accuracy_figure, lens_figure, loss_figure

with start() as job:
    drawings = {
        "ssft_accuracy": lambda: accuracy_figure(job.read("ssft")),
        "ssft_losses": lambda: loss_figure(job.read("ssft_losses")),
        "ssft_lens": lambda: lens_figure(job.read("ssft_lens")),
    }
    save_figures(list(job.output), drawings)
