"""Replies and KN scores after a sentence of context."""

from recallscope.tables.schema import Table, integer, text
from recallscope.twohop.columns import CHAIN_RUN, ESTIMATE, RATE, REPLY, RUN, SCORE

_CONTEXT = {
    **CHAIN_RUN,
    "context": text("`none`, `distraction`, or `conflict`, `true` or `neutral` with the hop's number."),
}
CONTEXT_ANSWERS = Table(
    "twohop/{model}/context_answers/{prompting}/{shard}.parquet",
    "Replies when one sentence comes before the question.",
    **_CONTEXT,
    sentence=text("The sentence."),
    **REPLY,
    follows=text(
        "`memory` if right; `context` if it takes up the sentence's object; else `collapsed`, `cut_off` or "
        "`other`."
    ),
)
CONTEXT_SCORES = Table(
    "twohop/{model}/context_scores/{prompting}/{shard}.parquet",
    "KN scores when one sentence comes before the question.",
    **_CONTEXT,
    **SCORE,
)

CONFLICTS = Table(
    "tables/conflicts.parquet",
    "KN scores with a sentence before the question (Figures 5, 6).",
    **RUN,
    context=_CONTEXT["context"],
    hop=integer("The hop whose neurons are read."),
    measure=text("The KN `score`, or its `change` from no context, paired by chain."),
    **ESTIMATE,
)
CONFLICT_ANSWERS = Table(
    "tables/conflict_answers.parquet",
    "With a sentence before the question, whether the answers follow memory or that sentence.",
    **RUN,
    context=_CONTEXT["context"],
    follows=text("`memory`, `context`, `other`, `collapsed` or `cut_off`."),
    **RATE,
)
