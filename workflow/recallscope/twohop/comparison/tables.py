"""What differs between two models on the chains and facts that both have."""

from recallscope.tables.schema import MODEL, Table, number, text
from recallscope.twohop.columns import ESTIMATE, PROMPTING

_PAIR = {"model": MODEL, "reference": text("The model that it is compared with, which is listed earlier.")}

MODEL_DIFFERENCES = Table(
    "tables/model_differences.parquet",
    "One model minus another, paired by chain. The estimate is the mean difference.",
    **_PAIR,
    prompting=PROMPTING,
    measure=text(
        "`known`: both facts are known, over the chains that were put to both. The others are over the "
        "chains that both follow: `accuracy`; `enhance` and `suppress`, for both hops; and for right answers "
        "`shortcut`, `hop1_ratio`, `hop2_ratio`. A chain counts only if both models have a value for it."
    ),
    model_mean=number("The model's mean over those chains."),
    reference_mean=number("The reference's."),
    **ESTIMATE,
)
NEURON_OVERLAP = Table(
    "tables/neuron_overlap.parquet",
    "The Jaccard index of two models' knowledge neurons, for models of one shape, clustered by the object.",
    **_PAIR,
    facts=text(
        "`same`: a fact's neurons in both models. `other`: its neurons in the model, against those of each "
        "fact with another object in the reference. `gap`: the first minus the second, paired by fact."
    ),
    **ESTIMATE,
)
