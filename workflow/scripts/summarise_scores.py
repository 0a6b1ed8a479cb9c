from recallscope.job import start
from recallscope.report.figures import twohop as draw
from recallscope.report.figures.neurons import activity
from recallscope.report.figures.style import save_figures
from recallscope.report.twohop.jobs import job_design
from recallscope.report.twohop.scores import accuracy, error_kinds, kn_scores, score_sensitivity
from recallscope.tables import recall

with start() as job:
    design, answers, maps = job_design(job), job.read("answers"), job.read("activity")
    raw = design, job.read("scores"), job.read("baselines")
    scores = job.write("kn_scores", recall.KN_SCORES, kn_scores(*raw))
    others = job.write("sensitivity", recall.SCORE_SENSITIVITY, score_sensitivity(*raw))
    right = job.write("accuracy", recall.ACCURACY, accuracy(design, answers, job.read("guesses")))
    wrong = job.write("errors", recall.ERROR_KINDS, error_kinds(design, answers, job.read("facts")))
    drawings = {
        "kn_scores": lambda: draw.kn_scores(scores),
        "score_sensitivity": lambda: draw.score_sensitivity(
            others, design.score.position, design.score.neuron
        ),
        "accuracy": lambda: draw.accuracy(right),
        "errors": lambda: draw.errors(wrong),
        "activity_case": lambda: activity(maps[maps["rank"] == 0]),
        "activity_mean": lambda: activity(maps),
    }
    save_figures(job.output.figures, drawings)
