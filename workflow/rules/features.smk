# Sparse autoencoder features. They need the extra `sae`.

from recallscope.services.autoencoders import files_on_disk
from recallscope.tables import features as sparse
from recallscope.tables.commonsense import ANCHORS, LENS_CURVES, TRACED
from recallscope.tables.items import ITEMS
from recallscope.tables.models import MODEL_PIN

FS = S.features
try:
    FEATURE_MODELS = {model_label(name): name for name in FS.studied(CS.models)}
except RecallscopeError as error:
    print(error, file=sys.stderr)
    raise SystemExit(1) from None

PUBLISHED_AUTOENCODERS = {model_label(name): each for name, each in FS.published.items()}
FEATURE_REQUESTS = [str(ROOT / "config/prompts/features.yaml")] if S.assistant.kind != "none" else []
FEATURE_ITEMS = len(CS.datasets) * CS.traced
FEATURE_TABLES = {
    "quality": out(sparse.FEATURE_QUALITY),
    "top": out(sparse.TOP_FEATURES),
    "relevance": out(sparse.FEATURE_RELEVANCE),
    "precision": out(sparse.FEATURE_PRECISION),
}
FEATURE_FIGURES = figure_files(
    "Features", "feature_quality", "top_features", "feature_cases", "feature_relevance", "feature_precision"
)


include: "functions/features.smk"


rule fetch_autoencoders:
    input:
        model=out(MODEL_PIN),
        lens=lens_for_layers,
        files=lambda w: files_on_disk(PUBLISHED_AUTOENCODERS[w.model]),
    output:
        autoencoders=out(sparse.AUTOENCODERS),
    log:
        log_file("fetch_autoencoders/{model}"),
    benchmark:
        benchmark_file("fetch_autoencoders/{model}")
    wildcard_constraints:
        model=models_with(published=True),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=lambda w: use(version=1, published=PUBLISHED_AUTOENCODERS[w.model], **layer_settings(w)),
    script:
        "../scripts/fetch_autoencoders.py"


rule train_autoencoders:
    input:
        model=out(MODEL_PIN),
        lens=lens_for_layers,
        item_tables=[] if FS.corpus.file else of_every_dataset(ITEMS),
        corpus=local_files(FS.corpus.file),
    output:
        autoencoders=out(sparse.AUTOENCODERS),
    log:
        log_file("train_autoencoders/{model}"),
    benchmark:
        benchmark_file("train_autoencoders/{model}")
    wildcard_constraints:
        model=models_with(published=False),
    conda:
        ENVIRONMENT
    threads: max(MODEL_THREADS, 2 * FS.processes)
    resources:
        **autoencoder_resources(FS.corpus.training_tokens / FS.processes, FS.processes),
    params:
        settings=lambda w: use(
            version=1,
            corpus=FS.corpus.model_dump(exclude={"held_out_tokens"}),
            training=FS.training,
            processes=FS.processes,
            seed=S.seed,
            **layer_settings(w),
        ),
    script:
        "../scripts/train_autoencoders.py"


FEATURE_READING = {
    "model": out(MODEL_PIN),
    "autoencoders": out(sparse.AUTOENCODERS),
    "anchors": of_every_dataset(ANCHORS),
    "traced": of_every_dataset(TRACED),
    "item_tables": of_every_dataset(ITEMS),
    "demonstrations": DEMONSTRATION_FILES,
}
READING_SETTINGS = FS.model_dump(include={"top_latents", "top_tokens", "tokens"})
READING_SETTINGS["demonstrations"] = DEMONSTRATIONS


rule read_features:
    input:
        **FEATURE_READING,
        corpus=local_files(FS.corpus.file),
    output:
        **by_stem(sparse.ACTIVE_LATENTS, sparse.LATENTS, sparse.TRIGGERS),
        **by_stem(sparse.CENSUS, sparse.RECONSTRUCTIONS),
    log:
        log_file("read_features/{model}"),
    benchmark:
        benchmark_file("read_features/{model}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **autoencoder_resources(
            FS.corpus.sampled().training_tokens
            + 3 * FS.corpus.held_out_tokens
            + 7 * FS.loss_tokens
            + 200 * FEATURE_ITEMS
        ),
    params:
        settings=lambda w: use(
            version=1,
            corpus=FS.corpus.sampled() if w.model in PUBLISHED_AUTOENCODERS else FS.corpus,
            contexts=FS.contexts,
            loss_tokens=FS.loss_tokens,
            seed=S.seed,
            **READING_SETTINGS,
        ),
    script:
        "../scripts/read_features.py"


rule fetch_descriptions:
    input:
        **by_stem(sparse.AUTOENCODERS, sparse.LATENTS),
    output:
        descriptions=out(sparse.PUBLISHED_DESCRIPTIONS),
    log:
        log_file("fetch_descriptions/{model}"),
    benchmark:
        benchmark_file("fetch_descriptions/{model}")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1, address=FS.neuronpedia.address),
    script:
        "../scripts/fetch_descriptions.py"


rule judge_features:
    input:
        **by_stem(sparse.ACTIVE_LATENTS, sparse.LATENTS),
        anchors=of_every_dataset(ANCHORS),
        published=neuronpedia_for,
        assistant=ASSISTANT_PIN,
        requests=FEATURE_REQUESTS,
    output:
        **by_stem(sparse.DESCRIPTIONS, sparse.RELEVANCE, sparse.VERDICTS),
    log:
        log_file("judge_features/{model}"),
    benchmark:
        benchmark_file("judge_features/{model}")
    localrule: ASSISTANT_ON_SUBMIT_HOST
    conda:
        ENVIRONMENT
    threads: ASSISTANT_THREADS
    resources:
        **assistant_resources(4000 * FS.top_latents * FEATURE_ITEMS),
    params:
        settings=use(version=1, assistant=ASSISTANT),
    script:
        "../scripts/judge_features.py"


rule feature_tables:
    input:
        **{
            name: expand(path, model=list(FEATURE_MODELS))
            for name, path in (
                by_stem(sparse.CENSUS, sparse.RECONSTRUCTIONS, sparse.ACTIVE_LATENTS)
                | by_stem(sparse.DESCRIPTIONS, sparse.RELEVANCE, sparse.VERDICTS)
            ).items()
        },
    output:
        **FEATURE_TABLES,
    log:
        log_file("feature_tables"),
    benchmark:
        benchmark_file("feature_tables")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1, models=list(FEATURE_MODELS), datasets=list(CS.datasets), seed=S.seed),
    script:
        "../scripts/feature_tables.py"


rule feature_figures:
    input:
        **FEATURE_TABLES,
    output:
        FEATURE_FIGURES,
    log:
        log_file("feature_figures"),
    benchmark:
        benchmark_file("feature_figures")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1),
    script:
        "../scripts/feature_figures.py"


FEATURES_NOT_RUN = FS.obstacle(CS.models)
# An input function runs only when its target is asked for, so no other target is stopped.
FEATURE_OUTPUTS = (
    [explain_features_obstacle] if FEATURES_NOT_RUN else [*FEATURE_TABLES.values(), *FEATURE_FIGURES]
)
if not FS.enabled:
    FEATURES_NOT_RUN = "Sparse autoencoder features are switched off by features.enabled."
FEATURE_DEFAULT_OUTPUTS = [] if FEATURES_NOT_RUN else FEATURE_OUTPUTS
