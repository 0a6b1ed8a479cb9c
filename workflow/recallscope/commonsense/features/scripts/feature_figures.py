from recallscope.commonsense.features import figures as features
from recallscope.job import start
from recallscope.report.style import save_figures

with start() as job:
    drawings = {
        "feature_quality": lambda: features.quality(job.read("feature_quality")),
        "top_features": lambda: features.example(job.read("top_features")),
        "feature_cases": lambda: features.cases(job.read("top_features")),
        "feature_relevance": lambda: features.relevance(job.read("feature_relevance")),
        "feature_precision": lambda: features.precision(job.read("feature_precision")),
        "tuned_feature_precision": lambda: features.tuned_precision(
            job.read("feature_precision"), job.read("tuned_feature_precision")
        ),
    }
    save_figures(list(job.output), drawings)
