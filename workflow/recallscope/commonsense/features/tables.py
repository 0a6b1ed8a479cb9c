"""The tables of sparse autoencoder features."""

from recallscope.commonsense.tables import ITEM
from recallscope.tables.schema import INTERVAL, MODEL, Table, flag, integer, number, text, texts

ALL_DATASETS = "(all)"  # no data set can have this name
_FOLDER = "features/{model}"
_RUN_FOLDER = f"{_FOLDER}/tuned/{{trained_on}}/{{method}}-{{seed}}"
_LAYER = integer("The autoencoder's layer, from 0.")
_LATENT = {"layer": _LAYER, "latent": integer("The latent's index in that autoencoder.")}
_POSITION = text("`concept` (its last token), or the position that predicts the `attribute` or `response`.")
_TOKENS = texts("The tokens that stand for the latent, as `features.tokens` says.")
_ACTIVATING = texts("The words of the training sample that it fires on most.")
_CONTEXTS = texts("The passages of training text where it is most active, with that token in «».")
_JUDGE = text("The assistant whose model-labelled judgements these are; missing if there is none.")
_DATASETS = text(f"The data set, or `{ALL_DATASETS}` for all together.")
_RUN = {"trained_on": text("The data set that the model was tuned on."), "method": text("The tuning method.")}
_TARGET = text("`concept`; at the attribute, the `predicted` one and the `general` ones; or `response`.")
_AUTOENCODER = {
    "origin": text("`trained`, or the source that published it."),
    "site": text("What it reads."),
    "latents": integer("Its width."),
    "components": integer("The principal components that it is compared with: its mean active latents."),
}
_DESCRIPTION = {
    "description": text("What the latent stands for."),
    "described_by": text("`neuronpedia`; `assistant:` and its name; or `tokens`, a plain list of them."),
}

AUTOENCODERS = Table(
    f"{_FOLDER}/autoencoders.parquet",
    "The autoencoders of a model, which later jobs load with no network.",
    model=MODEL,
    layer=_LAYER,
    positions=texts("The positions at which its latents are read."),
    origin=text("`trained`, or the source that published it."),
    folder=text("Where its files are."),
    revision=text("A digest of those files."),
    site=text("What the settings say that it reads; missing leaves it to the files."),
    neuronpedia=text("Its Neuronpedia id, if any."),
)

RECONSTRUCTIONS = Table(
    f"{_FOLDER}/reconstructions.parquet",
    "Each autoencoder on each held-out sequence. Sums and means leave out the sequence's first token.",
    model=MODEL,
    layer=_LAYER,
    sequence=integer("The sequence."),
    tokens=integer("The tokens measured."),
    variance=number("Their squared distances from the mean of all held-out tokens, summed."),
    error=number("The autoencoder's squared errors, summed."),
    pca_error=number("Those of as many principal components as it has active latents."),
    active=integer("Active latents, summed over the tokens."),
    loss=number("The model's mean next-token loss, in nats; missing beyond `features.loss_tokens`."),
    spliced_loss=number("The same with the reconstruction in place of the activations."),
    ablated_loss=number("The same with their training mean in place of them."),
)

CENSUS = Table(
    f"{_FOLDER}/census.parquet",
    "What each autoencoder is, and how many of its latents never fire.",
    model=MODEL,
    layer=_LAYER,
    **_AUTOENCODER,
    sample_tokens=integer("The training tokens that those components were fitted on."),
    held_out_tokens=integer("The held-out tokens."),
    dead=integer("Latents that fire on neither."),
    silent_held_out=integer("Latents that fire on no held-out token."),
)

_ACTIVE = {
    **ITEM,
    "prompting": text("`cot`, after the worked examples; or `no_cot`, after the same without rationales."),
    "position": _POSITION,
    **_LATENT,
    "rank": integer("Its place among the position's most active latents, from 1."),
    "activation": number("How active it is."),
    "tokens": _TOKENS,
    "error": number("The squared error of the reconstruction there, as a share of the squared norm."),
}
ACTIVE_LATENTS = Table(f"{_FOLDER}/active.parquet", "The most active latents of each traced item.", **_ACTIVE)
TUNED_LATENTS = Table(
    f"{_RUN_FOLDER}/active.parquet",
    "A tuned model's most active latents at the concept, read with its base model's autoencoders.",
    **_ACTIVE,
    **_RUN,
    seed=integer("The tuning run's seed."),
)

LATENTS = Table(
    f"{_FOLDER}/latents.parquet",
    "The evidence on each latent that is among some item's most active.",
    model=MODEL,
    **_LATENT,
    promoted=texts("The tokens that its direction makes likeliest."),
    activating=_ACTIVATING,
    contexts=_CONTEXTS,
    frequency=number("The share of the corpus's sampled tokens on which it fires."),
)

TRIGGERS = Table(
    f"{_FOLDER}/triggers.parquet",
    "Every latent that fires in the sample of training text.",
    model=MODEL,
    **_LATENT,
    activating=_ACTIVATING,
)

PUBLISHED_DESCRIPTIONS = Table(
    f"{_FOLDER}/neuronpedia.parquet",
    "Neuronpedia's descriptions of the latents in `latents`.",
    model=MODEL,
    **_LATENT,
    description=text("Its first explanation; missing if it has none."),
)

DESCRIPTIONS = Table(
    f"{_FOLDER}/descriptions.parquet",
    "A description of each latent in `latents`.",
    model=MODEL,
    **_LATENT,
    **_DESCRIPTION,
    contexts=_CONTEXTS,
)

RELEVANCE = Table(
    f"{_FOLDER}/relevance.parquet",
    "How relevant each item's most active latents are to its anchors, under chain of thought (A.10).",
    **ITEM,
    question=text("The question."),
    position=_POSITION,
    **_LATENT,
    target=_TARGET,
    target_text=text("That anchor's words."),
    relevance=integer("From 0 to 10; missing with no assistant or no usable reply."),
    judge=_JUDGE,
)

_VERDICT = {
    **ITEM,
    "condition": text("`no_cot`, `cot`, `tuned`, or `other_concept`: the `cot` latents, another concept."),
    **_LATENT,
    "concept": text("The concept that the tokens were judged against."),
    "attributes": flag("Whether they are attributes of it; missing with no assistant or no usable reply."),
    "judge": _JUDGE,
}
VERDICTS = Table(
    f"{_FOLDER}/verdicts.parquet",
    "Whether the tokens of the most active latents at the concept are attributes of it (A.12).",
    **_VERDICT,
)
TUNED_VERDICTS = Table(
    f"{_FOLDER}/tuned/verdicts.parquet",
    "Whether the tokens of a tuned model's most active latents at the concept are attributes of it.",
    **_VERDICT,
    **_RUN,
    seed=integer("The tuning run's seed."),
)

FEATURE_QUALITY = Table(
    "tables/feature_quality.parquet",
    "How good each autoencoder is on held-out text, first tokens left out. Clusters are sequences.",
    model=MODEL,
    layer=_LAYER,
    **_AUTOENCODER,
    measure=text(
        "`unexplained_variance`, `pca_unexplained_variance` and `gain_over_pca` (their difference); "
        "`active_latents`; `loss`, `spliced_loss`, `ablated_loss`, `loss_increase` (spliced minus plain) and "
        "`loss_recovered` (of what ablation costs); and two shares of the latents that have no interval and "
        "whose n is in tokens: `dead_latents` (training sample and held-out text) and `silent_held_out`."
    ),
    estimate=number("Its value."),
    **INTERVAL,
)

TOP_FEATURES = Table(
    "tables/top_features.parquet",
    "Each item's most active latents under chain of thought (the paper's Figures 3c, 5a, 8a and 15a).",
    **ITEM,
    question=text("The question."),
    position=_POSITION,
    anchor=text("The words of the concept, the predicted attribute or the response."),
    **_LATENT,
    rank=_ACTIVE["rank"],
    activation=_ACTIVE["activation"],
    tokens=_TOKENS,
    **_DESCRIPTION,
    contexts=_CONTEXTS,
    relevance=integer("To the anchor, from 0 to 10; missing if it was not judged."),
    judge=_JUDGE,
)

FEATURE_RELEVANCE = Table(
    "tables/feature_relevance.parquet",
    "The mean relevance of an item's most active latents, over the items that were judged.",
    model=MODEL,
    dataset=_DATASETS,
    target=text(f"{_TARGET.meaning} `predicted_minus_general` is the paired difference."),
    judge=_JUDGE,
    estimate=number("From 0 to 10."),
    **INTERVAL,
)

FEATURE_PRECISION = Table(
    "tables/feature_precision.parquet",
    "The share of the most active latents at the concept whose tokens are attributes of it (Figure 15b).",
    model=MODEL,
    dataset=_DATASETS,
    measure=text(
        "`no_cot`, `cot`, the control `other_concept`, and the paired differences `cot_minus_no_cot` and "
        "`cot_minus_other_concept`."
    ),
    judge=_JUDGE,
    estimate=number("The mean over the items that were judged."),
    **INTERVAL,
)

TUNED_FEATURE_PRECISION = Table(
    "tables/tuned_feature_precision.parquet",
    "Feature precision before and after tuning, under chain of thought. Seeds are averaged within an item, "
    "and the intervals include the variance between them.",
    model=MODEL,
    **_RUN,
    dataset=_DATASETS,
    measure=text(
        "`untuned`, `tuned`, the paired difference `tuned_minus_untuned`, and `same_latents`: the share of "
        "the tuned model's most active latents that the base model has there too, which needs no judge."
    ),
    judge=_JUDGE,
    estimate=number("The mean over items."),
    **INTERVAL,
)
