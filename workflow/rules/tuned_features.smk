# The feature precision of tuned models. It follows features.smk and tuning.smk.

from recallscope.tables.tuning import DELTA

FEATURE_RUNS = [
    run
    for run in TUNING_RUNS
    if run.model in FEATURE_MODELS and run.method in FS.tuned_methods and "concept" in FS.positions
]
TUNED_FEATURE_FIGURES = figure_files("Features", "tuned_feature_precision")
TUNED_FEATURE_MODELS = list(dict.fromkeys(run.model for run in FEATURE_RUNS))
TUNED_FEATURE_GROUPS = [
    {"model": run.model, "trained_on": run.trained_on, "method": run.method}
    for run in FEATURE_RUNS
    if run.seed == 0
]


include: "functions/tuned_features.smk"


rule read_tuned_features:
    input:
        **FEATURE_READING,
        triggers=out(sparse.TRIGGERS),
        delta=f"{OUT}/{DELTA}",
    output:
        active=out(sparse.TUNED_LATENTS),
    log:
        log_file("read_tuned_features/{model}/{trained_on}/{method}-{seed}"),
    benchmark:
        benchmark_file("read_tuned_features/{model}/{trained_on}/{method}-{seed}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **autoencoder_resources(100 * FEATURE_ITEMS),
    params:
        settings=use(version=1, **READING_SETTINGS),
    script:
        "../scripts/read_tuned_features.py"


rule judge_tuned_features:
    input:
        active=tuned_latents,
        # The base model is judged first, so that equal tokens find its saved verdict and get no second one.
        untuned=out(sparse.VERDICTS),
        anchors=of_every_dataset(ANCHORS),
        assistant=ASSISTANT_PIN,
        requests=FEATURE_REQUESTS,
    output:
        verdicts=out(sparse.TUNED_VERDICTS),
    log:
        log_file("judge_tuned_features/{model}"),
    benchmark:
        benchmark_file("judge_tuned_features/{model}")
    localrule: ASSISTANT_ON_SUBMIT_HOST
    conda:
        ENVIRONMENT
    threads: ASSISTANT_THREADS
    resources:
        **assistant_resources(300 * FS.top_latents * FEATURE_ITEMS * len(FEATURE_RUNS)),
    params:
        settings=use(version=1, assistant=ASSISTANT),
    script:
        "../scripts/judge_tuned_features.py"


rule tuned_feature_table:
    input:
        verdicts=expand(out(sparse.VERDICTS), model=TUNED_FEATURE_MODELS),
        tuned=expand(out(sparse.TUNED_VERDICTS), model=TUNED_FEATURE_MODELS),
    output:
        precision=out(sparse.TUNED_FEATURE_PRECISION),
    log:
        log_file("tuned_feature_table"),
    benchmark:
        benchmark_file("tuned_feature_table")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1, runs=TUNED_FEATURE_GROUPS, datasets=list(CS.datasets), seed=S.seed),
    script:
        "../scripts/tuned_feature_table.py"


rule tuned_feature_figure:
    input:
        precision=out(sparse.FEATURE_PRECISION),
        tuned=out(sparse.TUNED_FEATURE_PRECISION),
    output:
        TUNED_FEATURE_FIGURES,
    log:
        log_file("tuned_feature_figure"),
    benchmark:
        benchmark_file("tuned_feature_figure")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1),
    script:
        "../scripts/feature_figures.py"


TUNED_FEATURE_OUTPUTS = (
    [out(sparse.TUNED_FEATURE_PRECISION), *TUNED_FEATURE_FIGURES]
    if FEATURE_RUNS and not FEATURES_NOT_RUN
    else []
)
FEATURE_DEFAULT_OUTPUTS = [*FEATURE_DEFAULT_OUTPUTS, *TUNED_FEATURE_OUTPUTS]
