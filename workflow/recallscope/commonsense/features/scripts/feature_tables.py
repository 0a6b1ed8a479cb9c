from recallscope.commonsense.features.summary import precision, quality, relevance, top_features
from recallscope.commonsense.features.tables import (
    FEATURE_PRECISION,
    FEATURE_QUALITY,
    FEATURE_RELEVANCE,
    TOP_FEATURES,
)
from recallscope.job import start

with start() as job:
    models, datasets, seed = job.setting("models"), job.setting("datasets"), job.setting("seed")
    scores = job.read("relevance")
    job.save(FEATURE_QUALITY, quality(job.read("reconstructions"), job.read("census"), seed))
    job.save(TOP_FEATURES, top_features(job.read("active"), job.read("descriptions"), scores))
    job.save(FEATURE_RELEVANCE, relevance(scores, models, datasets, seed))
    job.save(FEATURE_PRECISION, precision(job.read("verdicts"), models, datasets, seed))
