from recallscope.job import start
from recallscope.report.figures import features
from recallscope.report.figures.style import save_figures

with start() as job:
    drawings = {
        "feature_quality": lambda: features.quality(job.read("quality")),
        "top_features": lambda: features.example(job.read("top")),
        "feature_cases": lambda: features.cases(job.read("top")),
        "feature_relevance": lambda: features.relevance(job.read("relevance")),
        "feature_precision": lambda: features.precision(job.read("precision")),
        "tuned_feature_precision": lambda: features.tuned_precision(job.read("precision"), job.read("tuned")),
    }
    save_figures(list(job.output), drawings)
