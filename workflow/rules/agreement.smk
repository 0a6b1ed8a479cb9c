# Checking the assistant: export a sample of what it labelled, and compare a person's labels with its own.

from recallscope.tables.agreement import AGREEMENT, LABEL_SAMPLE

try:
    S.agreement.check_file(S.assistant, f"{OUT}/{LABEL_SAMPLE}")
except RecallscopeError as error:
    print(error, file=sys.stderr)
    raise SystemExit(1) from None

JUDGED_FEATURES = by_stem(sparse.ACTIVE_LATENTS, sparse.DESCRIPTIONS, sparse.RELEVANCE, sparse.VERDICTS)
LABELLED = {
    **studied(measured.ANSWERS, measured.ANCHORS, measured.COUNTERFACTUALS),
    **studied(measured.HEAD_VIEWS, measured.RELATED_TOKENS, measured.ERRORS),
    **{
        name: expand(path, model=list(FEATURE_MODELS))
        for name, path in ({} if FEATURES_NOT_RUN else JUDGED_FEATURES).items()
    },
    "item_table": expand(out(ITEMS), dataset=list(CS.datasets)),
}


rule export_labels:
    input:
        **LABELLED,
    output:
        # Protected, so that no rerun replaces labels that were typed into it.
        sample=protected(f"{OUT}/{LABEL_SAMPLE}"),
    log:
        log_file("export_labels"),
    benchmark:
        benchmark_file("export_labels")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1, tables=list(LABELLED), count=S.agreement.sample, seed=S.seed),
    script:
        "../scripts/export_labels.py"


rule measure_agreement:
    input:
        **LABELLED,
        labels=local_files(S.agreement.file),
    output:
        table=out(AGREEMENT),
    log:
        log_file("measure_agreement"),
    benchmark:
        benchmark_file("measure_agreement")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1, tables=list(LABELLED), judge=S.assistant.model, seed=S.seed),
    script:
        "../scripts/measure_agreement.py"


AGREEMENT_OUTPUTS = list(rules.measure_agreement.output) if S.agreement.file else []
LABEL_SAMPLE_OUTPUTS = (
    list(rules.export_labels.output)
    if S.assistant.kind != "none"
    else [lambda w: sys.exit("label_sample: there are no labels to check without assistant.kind.")]
)
