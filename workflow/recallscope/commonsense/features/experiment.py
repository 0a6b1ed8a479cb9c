from recallscope.commonsense.features import claims, tables
from recallscope.report.experiment import Experiment

FEATURES = Experiment(
    "features",
    "commonsense",
    "Features",
    "What a sparse autoencoder finds in the MLP outputs. Its latents mean little unless it reconstructs "
    "them well.",
    figures={
        "feature_quality": [tables.FEATURE_QUALITY],
        "top_features": [tables.TOP_FEATURES],
        "feature_cases": [tables.TOP_FEATURES],
        "feature_relevance": [tables.FEATURE_RELEVANCE],
        "feature_precision": [tables.FEATURE_PRECISION],
    },
    leading=[],
    claims=claims.CLAIMS,
)

TUNED_FEATURES = Experiment(
    "tuned_features",
    "commonsense",
    "Features after tuning",
    "Whether the same latents fit the concept better once the model is tuned.",
    figures={"tuned_feature_precision": [tables.TUNED_FEATURE_PRECISION]},
    leading=[],
)
