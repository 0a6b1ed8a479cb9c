from recallscope.job import start
from recallscope.report.features import precision, quality, relevance, top_features
from recallscope.tables.features import FEATURE_PRECISION, FEATURE_QUALITY, FEATURE_RELEVANCE, TOP_FEATURES

with start() as job:
    models, datasets, seed = job.setting("models"), job.setting("datasets"), job.setting("seed")
    scores = job.read("relevance")
    job.write("quality", FEATURE_QUALITY, quality(job.read("reconstructions"), job.read("census"), seed))
    job.write("top", TOP_FEATURES, top_features(job.read("active"), job.read("descriptions"), scores))
    job.write("relevance", FEATURE_RELEVANCE, relevance(scores, models, datasets, seed))
    job.write("precision", FEATURE_PRECISION, precision(job.read("verdicts"), models, datasets, seed))
