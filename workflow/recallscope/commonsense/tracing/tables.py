"""The commonsense study's final tables, over the `dev` items of every model and benchmark."""

from recallscope.commonsense.tables import (
    COMPONENT,
    KEY_HEAD,
    LENS_POSITION,
    LENS_TOKENS,
    MADE_BY,
    MODE,
    OUTCOME,
    POSITION,
    ROLE,
    STREAM,
    STUDIED,
    VIEW_POSITION,
)
from recallscope.tables.schema import INTERVAL, Table, flag, integer, number, text, texts

OUTCOMES = Table(
    "tables/commonsense_answers.parquet",
    "How the candidate items were answered.",
    **STUDIED,
    outcome=OUTCOME,
    count=integer("Items with that outcome."),
    share=number("Their share of the answered items."),
    **INTERVAL,
)

ATTRITION = Table(
    "tables/trace_attrition.parquet",
    "What became of every candidate item. The counts of one step add up to the items that reached it.",
    **STUDIED,
    step=text("`anchors`, `attribute` (tracing there) or `response` (patching there)."),
    made_by=MADE_BY,
    kept=flag("Whether these items passed the step."),
    reason=text("Why not; for those that passed, the kind of edit that served as the counterfactual."),
    count=integer("Items."),
)

HEADS = Table(
    "tables/heads.parquet",
    "Path patching of every head and MLP. Components that support the prediction score below zero.",
    **STUDIED,
    position=POSITION,
    mode=MODE,
    **COMPONENT,
    rank=integer("Its place among the components of its kind, from 1 for the lowest score."),
    key=flag("Whether it is a key head. Those are ranked on the `choose` items alone."),
    score=number("The mean of (patched − clean) / |clean| of the predicted token's logit."),
    **INTERVAL,
)

STABILITY = Table(
    "tables/head_stability.parquet",
    "Whether two halves of the items rank the heads alike.",
    **STUDIED,
    position=POSITION,
    mode=MODE,
    measure=text(
        "`spearman` over all heads, or `overlap`: the share of the top heads that both halves have."
    ),
    estimate=number("Its value."),
    **INTERVAL,
)

KNOCKOUT = Table(
    "tables/knockout.parquet",
    "Knocking out the key heads together, against random ones of the same layers, on held-out items.",
    **STUDIED,
    position=POSITION,
    measure=text(
        "`logit_change` (relative), `probability_change`, or `flipped`: another token is predicted."
    ),
    heads=text("`key`, `random`, or their paired `difference`."),
    estimate=number("The mean over items."),
    **INTERVAL,
)

LENS = Table(
    "tables/lens.parquet",
    "The logit lens, averaged over the traced items.",
    **STUDIED,
    position=LENS_POSITION,
    stream=STREAM,
    tokens=LENS_TOKENS,
    layer=integer("The layer, from 0."),
    log_probability=number("The tokens' mean log-probability."),
    probability=number("Their mean probability, which the interval is for."),
    **INTERVAL,
)

HEAD_ATTENTION = Table(
    "tables/head_attention.parquet",
    "Where each key head looks.",
    **STUDIED,
    position=POSITION,
    **KEY_HEAD,
    source=text(ROLE),
    attention=number("Its attention to all tokens of that role, averaged over items."),
    **INTERVAL,
)

HEAD_PROJECTIONS = Table(
    "tables/head_projections.parquet",
    "What each key head writes, on items that did not choose it.",
    **STUDIED,
    position=VIEW_POSITION,
    **KEY_HEAD,
    answer=text("`any`; at the response also `yes` and `no`, for the items with that answer."),
    common_tokens=texts("The tokens that are most often among its top ones."),
    example=text("The item in which most of its top tokens are related."),
    example_tokens=texts("Its top tokens in that item."),
    made_by=text("Who judged the tokens: `rules`, or `assistant:` and the assistant's name."),
    carries_attributes=flag("Whether the share is above the setting `related_share`."),
    related=number("The share of its top tokens that are related to the item's attributes."),
    **INTERVAL,
)

BACKTRACE = Table(
    "tables/backtrace.parquet",
    "The average back-trace: how often a token of one role was traced to a token of another.",
    **STUDIED,
    target=text(ROLE),
    source=text("As for the target."),
    attention=number("The mean attention along such edges."),
    share=number("The share of the traced items that have such an edge."),
    **INTERVAL,
)

_STAGE_TEST = {
    "first_layer": integer("The start of the layer range."),
    "last_layer": integer("Its end, included."),
    "statistic": number("The stage's statistic."),
    "control": number("The same for its control."),
    "estimate": number("The statistic minus the control, item by item, which the interval is for."),
    **INTERVAL,
}
_STAGE = {
    "stage": text("`augmentation`, `broadcast`, `retrieval`, `reranking` or `answer_generation`."),
    "measure": text(
        "`log_probability` or `margin` by the lens, in nats, or the key heads' share of `attention`."
    ),
}

STAGES = Table(
    "tables/stages.parquet",
    "The five stages. Layers and key heads are chosen on half of the items, and measured on the rest.",
    **STUDIED,
    **_STAGE,
    **_STAGE_TEST,
    found=flag("Whether the interval lies above zero. Missing below 20 items."),
    verdict=text(
        "For the whole stage: `placebo passes` if one of its placebos does, which withholds the verdict; "
        "else `found` if every measure is, `not found`, or `too few items`."
    ),
)

STAGE_PLACEBOS = Table(
    "tables/stage_placebos.parquet",
    "Each test of a stage, run again on something that should show nothing.",
    **STUDIED,
    **_STAGE,
    placebo=text(
        "What stood in for the real thing: `shuffled attributes`, `random heads` or `function word`."
    ),
    **_STAGE_TEST,
    passes=flag("Whether the interval lies above zero, as it should not. Missing below 20 items."),
)

FAILURES = Table(
    "tables/failures.parquet",
    "The kinds of wrong answers, model-labelled. With no assistant, n is 0.",
    **STUDIED,
    judge=text("The assistant that labelled them."),
    measure=text(
        "`reference`, `logic`, `conclusion` or `concept`, among the labelled errors; or `top_five`: the "
        "reference errors in which the right attribute was among the five likeliest tokens."
    ),
    count=integer("Items of that kind."),
    left_out=integer("Wrong answers with no label; for `top_five`, reference errors that allow no check."),
    share=number("The count over n."),
    **INTERVAL,
)
