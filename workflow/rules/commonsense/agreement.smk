# Checking the assistant: export a sample of what it labelled, and compare a person's labels with its own.


from recallscope.agreement.tables import LABEL_SAMPLE
from recallscope.commonsense import tables as measured
from recallscope.commonsense.data.tables import ITEMS
from recallscope.commonsense.features import tables as sparse

with stop_on_error():
    S.agreement.check_file(S.assistant, f"{OUT}/{LABEL_SAMPLE}")

if not S.agreement.file:
    NOT_RUN["agreement"] = ""

JUDGED_FEATURES = by_name(sparse.ACTIVE_LATENTS, sparse.DESCRIPTIONS, sparse.RELEVANCE, sparse.VERDICTS)
LABELLED = {
    **studied(measured.ANSWERS, measured.ANCHORS, measured.COUNTERFACTUALS),
    **studied(measured.HEAD_VIEWS, measured.RELATED_TOKENS, measured.ERRORS),
    **{
        name: expand(path, model=list(FEATURE_MODELS))
        for name, path in ({} if "features" in NOT_RUN else JUDGED_FEATURES).items()
    },
    "item_table": expand(out(ITEMS), dataset=list(CS.datasets)),
}


rule export_labels:
    input:
        **LABELLED,
        obstacle=refusal(
            ""
            if S.assistant.kind != "none"
            else "label_sample: there are no labels to check without assistant.kind."
        ),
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
        f"{PACKAGE}/agreement/scripts/export_labels.py"


rule measure_agreement:
    input:
        **LABELLED,
        obstacle=refusal(
            "" if S.agreement.file else "agreement: name your labelled sample in agreement.file."
        ),
        labels=local_files(S.agreement.file),
    output:
        **tables_of("agreement"),
    log:
        log_file("measure_agreement"),
    benchmark:
        benchmark_file("measure_agreement")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=2, tables=list(LABELLED), judge=S.assistant.model, seed=S.seed),
    script:
        f"{PACKAGE}/agreement/scripts/measure_agreement.py"
