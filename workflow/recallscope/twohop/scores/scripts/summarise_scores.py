from recallscope.job import start
from recallscope.report.style import save_figures
from recallscope.twohop.columns import BULKY
from recallscope.twohop.design import job_design
from recallscope.twohop.scores import figures as draw
from recallscope.twohop.scores.figures import activity
from recallscope.twohop.scores.summary import accuracy, error_kinds, kn_scores, score_sensitivity
from recallscope.twohop.scores.tables import ACCURACY, ERROR_KINDS, KN_SCORES, SCORE_SENSITIVITY

with start() as job:
    design, answers, maps = job_design(job), job.read("answers", BULKY), job.read("activity")
    raw = design, job.read("scores"), job.read("baselines")
    scores = job.save(KN_SCORES, kn_scores(*raw))
    others = job.save(SCORE_SENSITIVITY, score_sensitivity(*raw))
    right = job.save(ACCURACY, accuracy(design, answers, job.read("guesses")))
    wrong = job.save(ERROR_KINDS, error_kinds(design, answers, job.read("facts")))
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
