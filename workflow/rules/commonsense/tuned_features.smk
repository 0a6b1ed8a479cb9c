# The feature precision of tuned models.


from recallscope.commonsense import tables as measured
from recallscope.commonsense.features import tables as sparse
from recallscope.tuning import tables as tuned

FEATURE_RUNS = [
    run
    for run in TUNING_RUNS
    if run.model in FEATURE_MODELS and run.method in FS.tuned_methods and "concept" in FS.positions
]
TUNED_FEATURE_MODELS = list(dict.fromkeys(run.model for run in FEATURE_RUNS))
TUNED_FEATURE_GROUPS = [
    {"model": run.model, "trained_on": run.trained_on, "method": run.method}
    for run in FEATURE_RUNS
    if run.seed == 0
]


if "features" in NOT_RUN or not FEATURE_RUNS:
    NOT_RUN["tuned_features"] = ""


rule read_tuned_features:
    input:
        **FEATURE_READING,
        triggers=out(sparse.TRIGGERS),
        delta=f"{OUT}/{tuned.DELTA}",
    output:
        active=out(sparse.TUNED_LATENTS),
    log:
        log_file(f"read_tuned_features/{TUNING_RUN}"),
    benchmark:
        benchmark_file(f"read_tuned_features/{TUNING_RUN}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **autoencoder_resources(100 * FEATURE_ITEMS),
    params:
        settings=use(version=1, **READING_SETTINGS),
    script:
        f"{PACKAGE}/commonsense/features/scripts/read_tuned_features.py"


rule judge_tuned_features:
    input:
        active=lambda w: [
            out(sparse.TUNED_LATENTS).format(**run._asdict()) for run in FEATURE_RUNS if run.model == w.model
        ],
        # The base model is judged first, so that equal tokens find its saved verdict and get no second one.
        untuned=out(sparse.VERDICTS),
        anchors=of_every_dataset(measured.ANCHORS),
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
        f"{PACKAGE}/commonsense/features/scripts/judge_tuned_features.py"


rule tuned_feature_table:
    input:
        obstacle=refusal(
            "" if FEATURE_RUNS else "No tuned model has features to read: see features.tuned_methods."
        ),
        verdicts=expand(out(sparse.VERDICTS), model=TUNED_FEATURE_MODELS),
        tuned=expand(out(sparse.TUNED_VERDICTS), model=TUNED_FEATURE_MODELS),
    output:
        **tables_of("tuned_features"),
    log:
        log_file("tuned_feature_table"),
    benchmark:
        benchmark_file("tuned_feature_table")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=2, runs=TUNED_FEATURE_GROUPS, datasets=list(CS.datasets), seed=S.seed),
    script:
        f"{PACKAGE}/commonsense/features/scripts/tuned_feature_table.py"


rule tuned_feature_figure:
    input:
        **by_name(sparse.FEATURE_PRECISION, sparse.TUNED_FEATURE_PRECISION),
    output:
        figures_of("tuned_features"),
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
        f"{PACKAGE}/commonsense/features/scripts/feature_figures.py"
