# Tracing commonsense reasoning. The split `dev` is the study; `train` only serves to choose components.


from recallscope.commonsense import tables as measured
from recallscope.commonsense.data.tables import ITEMS
from recallscope.tables.models import MODEL_PIN

ANCHORS_NEED_ASSISTANT = S.assistant.kind != "none" and {CS.anchors.by, CS.counterfactuals.by} != {"rules"}
ASSISTANT_REQUESTS = [str(ROOT / "config/prompts/tracing.yaml")] if S.assistant.kind != "none" else []

if S.assistant.kind == "none" and "assistant" in (CS.anchors.by, CS.counterfactuals.by):
    sys.exit("commonsense: anchors or counterfactuals 'by: assistant' need assistant.kind.")


rule commonsense_answers:
    input:
        **FEW_SHOT,
        **GRADING_FILES,
    output:
        **by_name(measured.ANSWERS),
    log:
        log_file(f"commonsense_answers/{TRACE_RUN}"),
    benchmark:
        benchmark_file(f"commonsense_answers/{TRACE_RUN}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(500 * CS.candidate_count()),
    params:
        settings=use(
            **GRADING,
            version=1,
            demonstrations=DEMONSTRATION_SETTINGS,
            candidates=CS.candidate_count(),
            rationale_tokens=CS.rationale_tokens,
            seed=S.seed,
        ),
    script:
        f"{PACKAGE}/commonsense/tracing/scripts/commonsense_answers.py"


rule anchors:
    input:
        **by_name(measured.ANSWERS),
        item_table=out(ITEMS),
        own=local_files(CS.anchors.file, CS.counterfactuals.file),
        assistant=ASSISTANT_PIN if ANCHORS_NEED_ASSISTANT else [],
        requests=ASSISTANT_REQUESTS if ANCHORS_NEED_ASSISTANT else [],
    output:
        **by_name(measured.ANCHORS, measured.EDITS),
    log:
        log_file(f"anchors/{TRACE_RUN}"),
    benchmark:
        benchmark_file(f"anchors/{TRACE_RUN}")
    localrule: ASSISTANT_ON_SUBMIT_HOST or not ANCHORS_NEED_ASSISTANT
    conda:
        ENVIRONMENT
    threads: ASSISTANT_THREADS if ANCHORS_NEED_ASSISTANT else 1
    resources:
        **(assistant_resources(3000 * CS.candidate_count()) if ANCHORS_NEED_ASSISTANT else {}),
    params:
        settings=lambda w: use(
            version=1,
            anchors=CS.anchors,
            counterfactuals=CS.counterfactuals,
            positions=["attribute", "response"] if w.split == "dev" else ["attribute"],
            assistant=ASSISTANT if ANCHORS_NEED_ASSISTANT else {"kind": "none"},
            names=(
                {"models": list(MODELS), "datasets": list(CS.datasets)}
                if CS.anchors.file or CS.counterfactuals.file
                else {"models": [], "datasets": []}
            ),
        ),
    script:
        f"{PACKAGE}/commonsense/tracing/scripts/anchors.py"


rule trace_items:
    input:
        **FEW_SHOT,
        **by_name(measured.ANCHORS, measured.EDITS),
    output:
        **by_name(measured.TRACED, measured.COUNTERFACTUALS, measured.PATCHING, measured.LENS_CURVES),
        **by_name(measured.MARGINS, measured.ATTENTION, measured.CONCEPT_HEADS, measured.EDGES),
    log:
        log_file(f"trace_items/{TRACE_RUN}"),
    benchmark:
        benchmark_file(f"trace_items/{TRACE_RUN}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources((10_000 if CS.backtrace.mode == "direct" else 30_000) * CS.traced),
    params:
        settings=lambda w: use(
            version=2,
            demonstrations=DEMONSTRATION_SETTINGS,
            traced=CS.traced,
            study=study_settings(w),
            # Unlike `version`, it keeps the saved work. Nothing reads the halves of `train`.
            **({"halves_version": 2} if w.split == "dev" else {}),
        ),
    script:
        f"{PACKAGE}/commonsense/tracing/scripts/trace_items.py"


rule probe_heads:
    input:
        **FEW_SHOT,
        **by_name(measured.ANCHORS, measured.TRACED, measured.PATCHING, measured.CONCEPT_HEADS),
    output:
        **by_name(measured.KEY_HEADS, measured.HEAD_VIEWS, measured.KNOCKOUTS),
    log:
        log_file(f"probe_heads/{TRACE_RUN}"),
    benchmark:
        benchmark_file(f"probe_heads/{TRACE_RUN}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(1000 * CS.traced),
    params:
        settings=use(
            version=2,
            demonstrations=DEMONSTRATION_SETTINGS,
            key_heads=CS.key_heads,
            mode=CS.mode,
            seed=S.seed,
        ),
    script:
        f"{PACKAGE}/commonsense/tracing/scripts/probe_heads.py"


rule judge_traces:
    input:
        **by_name(measured.ANSWERS, measured.ANCHORS, measured.HEAD_VIEWS),
        item_table=out(ITEMS),
        assistant=ASSISTANT_PIN,
        requests=ASSISTANT_REQUESTS,
    output:
        **by_name(measured.ERRORS, measured.RELATED_TOKENS),
    log:
        log_file(f"judge_traces/{TRACE_RUN}"),
    benchmark:
        benchmark_file(f"judge_traces/{TRACE_RUN}")
    localrule: ASSISTANT_ON_SUBMIT_HOST
    conda:
        ENVIRONMENT
    threads: ASSISTANT_THREADS
    resources:
        **assistant_resources(2000 * CS.candidate_count()),
    params:
        settings=use(version=1, assistant=ASSISTANT),
    script:
        f"{PACKAGE}/commonsense/tracing/scripts/judge_traces.py"


rule top_five:
    input:
        **FEW_SHOT,
        **by_name(measured.ANSWERS, measured.ERRORS),
    output:
        **by_name(measured.TOP_FIVE),
    log:
        log_file(f"top_five/{TRACE_RUN}"),
    benchmark:
        benchmark_file(f"top_five/{TRACE_RUN}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(200 * CS.candidate_count()),
    params:
        settings=use(version=1, demonstrations=DEMONSTRATION_SETTINGS),
    script:
        f"{PACKAGE}/commonsense/tracing/scripts/top_five.py"


rule trace_tables:
    input:
        **studied(measured.ANSWERS, measured.ANCHORS, measured.TRACED, measured.COUNTERFACTUALS),
        **studied(measured.PATCHING, measured.LENS_CURVES, measured.MARGINS, measured.ATTENTION),
        **studied(measured.EDGES, measured.KEY_HEADS, measured.HEAD_VIEWS, measured.KNOCKOUTS),
        **studied(measured.RELATED_TOKENS, measured.ERRORS),
        **(studied(measured.TOP_FIVE) if S.assistant.kind != "none" else {}),
        models=expand(out(MODEL_PIN), model=TRACED_MODELS),
    output:
        **tables_of("stages", "lens", "heads"),
    log:
        log_file("trace_tables"),
    benchmark:
        benchmark_file("trace_tables")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(
            version=2,
            datasets=list(CS.datasets),
            top_heads=CS.key_heads.count,
            related_share=CS.related_share,
            seed=S.seed,
        ),
    script:
        f"{PACKAGE}/commonsense/tracing/scripts/trace_tables.py"


rule trace_figures:
    input:
        **tables_of("stages", "lens", "heads"),
        **studied(measured.ANCHORS, measured.TRACED, measured.EDGES, measured.HEAD_VIEWS),
    output:
        figures_of("stages", "lens", "heads"),
    log:
        log_file("trace_figures"),
    benchmark:
        benchmark_file("trace_figures")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1, mode=CS.mode),
    script:
        f"{PACKAGE}/commonsense/tracing/scripts/trace_figures.py"
