"""Attributions, neuron sets, and where they lie."""

from recallscope.tables.schema import MODEL, Table, flag, integer, integers, number, numbers, text, texts
from recallscope.twohop.columns import CHAIN_ID, ESTIMATE, FACT_ID, LAYER, RATE

_NEURONS = {"layers": integers("Each neuron's layer."), "neurons": integers("Its index in that layer.")}
_LEFT_OUT = integers("The layers that were left out for this fact, because their sum had not converged.")
ATTRIBUTIONS = Table(
    "twohop/{model}/attributions/{shard}.parquet",
    "Sparse attribution scores: one row for each paraphrase of a fact.",
    model=MODEL,
    fact_id=FACT_ID,
    paraphrase=integer("Its number in `dataset/questions`."),
    question=text("The question."),
    held_back=flag("Whether it is the fact's baseline question, which is not attributed."),
    spelling=text("The answer as the model spells it."),
    probability=number("The probability of the answer's first token. Near zero, the scores are noise."),
    top=number("The highest score."),
    layers=integers("The layer of each neuron that scores above the floor."),
    neurons=integers("Its index in that layer."),
    scores=numbers("Its score (Eq. 13)."),
    gaps=numbers("Each layer's completeness gap: its scores' sum minus what zeroing the layer costs."),
    left_out=_LEFT_OUT,
)
PASSWORD_ATTRIBUTIONS = Table(
    "twohop/{model}/password_attributions.parquet",
    "Attribution scores for a placebo that needs no knowledge: copying a password from the question.",
    **ATTRIBUTIONS.columns
    | {"fact_id": text("The password."), "paraphrase": integer("The wording's number.")},
)
MATCHES = Table(
    "twohop/{model}/matches/{shard}.parquet",
    "For each neuron that a fact might select, others of its layer that are as active yet hardly score.",
    model=MODEL,
    fact_id=FACT_ID,
    layer=LAYER,
    neuron=integer("The neuron."),
    matches=integers("The others, nearest in activation first."),
)
KNOWLEDGE_NEURONS = Table(
    "twohop/{model}/knowledge_neurons.parquet",
    "Each fact's knowledge neurons (Eq. 14). A set may be empty.",
    model=MODEL,
    fact_id=FACT_ID,
    **_NEURONS,
    shares=numbers("The share of all located facts that have it."),
    paraphrases=integer("Paraphrases that chose them."),
    overlap=number("The mean Jaccard index between those paraphrases' own sets."),
    probability=number("Their mean probability of the answer's first token."),
    unconverged=number("The share of them whose top score is under half of its layer's completeness gap."),
    left_out=_LEFT_OUT,
    baseline_question=text("The paraphrase that was held back."),
    spelling=text("The answer as the model spells it."),
)
PASSWORD_NEURONS = Table(
    "twohop/{model}/password_neurons.parquet",
    "The neurons that the same rule selects for each password that the model copies rightly.",
    model=MODEL,
    password=text("The password."),
    **_NEURONS,
)
NEURON_SETS = Table(
    "twohop/{model}/neuron_sets.parquet",
    "Every set of neurons that is watched or edited for a chain. Empty sets have no row.",
    model=MODEL,
    chain_id=CHAIN_ID,
    target=text("`hop1`, `hop2` or `both`: what the set belongs to, or stands in for."),
    kind=text("`own`, a control's name, or another threshold such as `threshold=0.1`."),
    draw=integer("The number of a random or matched draw; else 0."),
    donors=texts("The other facts whose neurons these are, if any."),
    **_NEURONS,
)

LOCALIZATION = Table(
    "tables/localization.parquet",
    "What localization found, over the distinct facts, clustered by their object.",
    model=MODEL,
    measure=text(
        "`neurons` in a set; the share of sets that are `empty`; the `overlap` between paraphrases; the "
        "answer's first token's `probability`; the share of paraphrases whose top score is `unconverged`; "
        "the share of facts for which a layer was `left_out` because it had not converged; a "
        "set's share in the `upper_half` of the layers; and its neurons' mean `share_of_facts`."
    ),
    **ESTIMATE,
)
NEURON_SHARES = Table(
    "tables/neuron_shares.parquet",
    "Every knowledge neuron, and how widely it is shared.",
    model=MODEL,
    layer=LAYER,
    neuron=integer("Its index in that layer."),
    facts=integer("The facts that have it."),
    share=number("Their share of all located facts."),
)
NEURON_LAYERS = Table(
    "tables/neuron_layers.parquet",
    "The mean share of a fact's knowledge neurons that lies in each layer.",
    model=MODEL,
    layer=LAYER,
    **RATE,
    left_out=number(
        "The share of facts for which the layer was left out, because its sum had not converged."
    ),
)
