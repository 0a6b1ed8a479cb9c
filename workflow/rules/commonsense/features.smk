# Sparse autoencoder features. They need the extra `sae`.


from recallscope.commonsense import tables as measured
from recallscope.commonsense.data.tables import ITEMS
from recallscope.commonsense.features import tables as sparse
from recallscope.services.autoencoders import files_on_disk
from recallscope.tables.models import MODEL_PIN

if not FS.enabled:
    NOT_RUN["features"] = "Sparse autoencoder features are switched off by features.enabled."
elif FS.obstacle(CS.models):
    NOT_RUN["features"] = FS.obstacle(CS.models)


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
        f"{PACKAGE}/commonsense/features/scripts/fetch_autoencoders.py"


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
        f"{PACKAGE}/commonsense/features/scripts/train_autoencoders.py"


rule read_features:
    input:
        **FEATURE_READING,
        corpus=local_files(FS.corpus.file),
    output:
        **by_name(sparse.ACTIVE_LATENTS, sparse.LATENTS, sparse.TRIGGERS),
        **by_name(sparse.CENSUS, sparse.RECONSTRUCTIONS),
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
        f"{PACKAGE}/commonsense/features/scripts/read_features.py"


rule fetch_descriptions:
    input:
        **by_name(sparse.AUTOENCODERS, sparse.LATENTS),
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
        f"{PACKAGE}/commonsense/features/scripts/fetch_descriptions.py"


rule judge_features:
    input:
        **by_name(sparse.ACTIVE_LATENTS, sparse.LATENTS),
        anchors=of_every_dataset(measured.ANCHORS),
        published=neuronpedia_for,
        assistant=ASSISTANT_PIN,
        requests=FEATURE_REQUESTS,
    output:
        **by_name(sparse.DESCRIPTIONS, sparse.RELEVANCE, sparse.VERDICTS),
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
        f"{PACKAGE}/commonsense/features/scripts/judge_features.py"


rule feature_tables:
    input:
        **{
            name: expand(path, model=list(FEATURE_MODELS))
            for name, path in (
                by_name(sparse.CENSUS, sparse.RECONSTRUCTIONS, sparse.ACTIVE_LATENTS)
                | by_name(sparse.DESCRIPTIONS, sparse.RELEVANCE, sparse.VERDICTS)
            ).items()
        },
        obstacle=refusal(FS.obstacle(CS.models)),
    output:
        **tables_of("features"),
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
        f"{PACKAGE}/commonsense/features/scripts/feature_tables.py"


rule feature_figures:
    input:
        **tables_of("features"),
    output:
        figures_of("features"),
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
        f"{PACKAGE}/commonsense/features/scripts/feature_figures.py"
