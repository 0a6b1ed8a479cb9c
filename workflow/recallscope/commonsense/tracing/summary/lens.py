"""The mean lens curves."""

from itertools import product

from recallscope.commonsense.tables import STREAMS
from recallscope.commonsense.tracing.summary.run import TracingRun, column_means
from recallscope.tables.schema import Rows

_ATTRIBUTES, _OPTIONS = ("predicted", "general", "unrelated"), ("right", "wrong")
_TOKENS = {
    "before_concept": _ATTRIBUTES,
    "concept": _ATTRIBUTES,
    "question_end": _ATTRIBUTES,
    "attribute": _ATTRIBUTES,
    "connective": _OPTIONS,
    "response": _OPTIONS,
}


def lens(run: TracingRun) -> Rows:
    rows = []
    for position, groups in _TOKENS.items():
        for stream, tokens in product(STREAMS, groups):
            curve = {"position": position, "stream": stream, "tokens": tokens}
            logs = run.matrix("lens", "log_probability", **curve).mean()
            for layer, estimate in enumerate(column_means(run.matrix("lens", "probability", **curve))):
                probability = estimate.within(0, 1).columns("probability")
                rows.append(curve | {"layer": layer, "log_probability": logs[layer]} | probability)
    return rows
