"""The agreement between the assistant's labels and a user's."""

from recallscope.tables.schema import INTERVAL, Table, integer, number, text

LABEL_SAMPLE = "agreement/sample.csv"
"""What the user labels. The assistant's own labels are not in it."""

AGREEMENT = Table(
    "tables/agreement.parquet",
    "How well the assistant's labels agree with yours, where it gave a valid one (the paper's Table 3).",
    judge=text("The assistant."),
    kind=text(
        "`concept`, `attribute`, `counterfactual`, `related_token`, `error_type`, `feature_attributes` or "
        "`feature_relevance`."
    ),
    measure=text(
        "`agreement`, a share; or Cohen's `kappa`, which is 0 by chance and 1 at best, for the kinds where "
        "both choose from fixed labels. For `feature_relevance` it has quadratic weights."
    ),
    estimate=number("Its value. Kappa is missing if both gave one and the same label throughout."),
    **INTERVAL,
    unlabelled=integer("Rows of your file that you left empty."),
    outdated=integer(
        "Labels of yours that are not counted, since the run no longer has what their rows show."
    ),
)
