"""What the model knows, and the chains that are followed."""

from recallscope.tables.schema import (
    MODEL,
    Table,
    integer,
    text,
)
from recallscope.twohop.columns import FACT_ID, GRADE
from recallscope.twohop.data.tables import CHAINS

KNOWLEDGE = Table(
    "twohop/{model}/knowledge/{shard}.parquet",
    "The model's answer to each paraphrase of each fact.",
    model=MODEL,
    fact_id=FACT_ID,
    paraphrase=integer("Its number in `dataset/questions`."),
    question=text("The question."),
    reply=text("The model's answer, exactly as it wrote it."),
    **GRADE,
)
TOO_LONG = Table(
    "twohop/{model}/too_long/{shard}.parquet",
    "Questions that do not fit the model's context, with the worked examples and the reply.",
    model=MODEL,
    chain_id=text("A chain that has the question, and is left out."),
    question=text("The question."),
)
CHAIN_FATES = Table(
    "twohop/{model}/chain_fates.parquet",
    "Whether the filter kept each chain of the data set.",
    model=MODEL,
    chain_id=text("The chain."),
    fate=text("`studied`, or the first step that it failed."),
)
COHORT = Table(
    "twohop/{model}/cohort.parquet",
    "The chains that are followed for this model, in the order in which they were drawn.",
    model=MODEL,
    **CHAINS.columns,
)
FILTER_STEPS = Table(
    "twohop/{model}/filter_steps.parquet",
    "How many chains each step from the data set to the cohort removed.",
    model=MODEL,
    step=text("The step."),
    removed=integer("Chains that it removed."),
    left=integer("Chains left after it."),
)


FUNNEL = Table(
    "tables/attrition.parquet", "Every step from the graph to each model's cohort.", **FILTER_STEPS.columns
)
