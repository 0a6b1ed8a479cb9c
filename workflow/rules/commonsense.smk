# Tracing commonsense reasoning. The split `dev` is the study; `train` only serves to choose components.

from recallscope.tables import commonsense as measured
from recallscope.tables import tracing as summed
from recallscope.tables.items import ITEMS
from recallscope.tables.models import MODEL_PIN

CS = S.commonsense
TRACED_MODELS = [model_label(name) for name in CS.models]
DEMONSTRATION_FILES = local_files(CS.demonstrations) + [str(ROOT / "config/prompts/commonsense.yaml")]
# A script may call `few_shot_of(job)` if its rule has the inputs FEW_SHOT and the setting `demonstrations`.
DEMONSTRATIONS = {"file": CS.demonstrations, "datasets": list(CS.datasets) if CS.demonstrations else []}
FEW_SHOT = {"model": out(MODEL_PIN), "item_table": out(ITEMS), "demonstrations": DEMONSTRATION_FILES}
ANCHORS_NEED_ASSISTANT = S.assistant.kind != "none" and {CS.anchors.by, CS.counterfactuals.by} != {"rules"}
ASSISTANT_REQUESTS = [str(ROOT / "config/prompts/tracing.yaml")] if S.assistant.kind != "none" else []
TRACE_RUN = "{model}/{dataset}/{split}"

if S.assistant.kind == "none" and "assistant" in (CS.anchors.by, CS.counterfactuals.by):
    print("commonsense: anchors or counterfactuals 'by: assistant' need assistant.kind.", file=sys.stderr)
    raise SystemExit(1)


include: "functions/commonsense.smk"


wildcard_constraints:
    dataset="|".join(map(re.escape, CS.datasets)),
    split="train|dev",


rule commonsense_answers:
    input:
        **FEW_SHOT,
        **GRADING_FILES,
    output:
        **by_stem(measured.ANSWERS),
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
            demonstrations=DEMONSTRATIONS,
            candidates=CS.candidate_count(),
            rationale_tokens=CS.rationale_tokens,
            seed=S.seed,
        ),
    script:
        "../scripts/commonsense_answers.py"


rule anchors:
    input:
        **by_stem(measured.ANSWERS),
        item_table=out(ITEMS),
        own=local_files(CS.anchors.file, CS.counterfactuals.file),
        assistant=ASSISTANT_PIN if ANCHORS_NEED_ASSISTANT else [],
        requests=ASSISTANT_REQUESTS if ANCHORS_NEED_ASSISTANT else [],
    output:
        **by_stem(measured.ANCHORS, measured.EDITS),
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
        "../scripts/anchors.py"


rule trace_items:
    input:
        **FEW_SHOT,
        **by_stem(measured.ANCHORS, measured.EDITS),
    output:
        **by_stem(measured.TRACED, measured.COUNTERFACTUALS, measured.PATCHING, measured.LENS_CURVES),
        **by_stem(measured.MARGINS, measured.ATTENTION, measured.CONCEPT_HEADS, measured.EDGES),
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
            version=2, demonstrations=DEMONSTRATIONS, traced=CS.traced, study=study_settings(w)
        ),
    script:
        "../scripts/trace_items.py"


rule probe_heads:
    input:
        **FEW_SHOT,
        **by_stem(measured.ANCHORS, measured.TRACED, measured.PATCHING, measured.CONCEPT_HEADS),
    output:
        **by_stem(measured.KEY_HEADS, measured.HEAD_VIEWS, measured.KNOCKOUTS),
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
            version=2, demonstrations=DEMONSTRATIONS, key_heads=CS.key_heads, mode=CS.mode, seed=S.seed
        ),
    script:
        "../scripts/probe_heads.py"


rule judge_traces:
    input:
        **by_stem(measured.ANSWERS, measured.ANCHORS, measured.HEAD_VIEWS),
        item_table=out(ITEMS),
        assistant=ASSISTANT_PIN,
        requests=ASSISTANT_REQUESTS,
    output:
        **by_stem(measured.ERRORS, measured.RELATED_TOKENS),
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
        "../scripts/judge_traces.py"


rule top_five:
    input:
        **FEW_SHOT,
        **by_stem(measured.ANSWERS, measured.ERRORS),
    output:
        **by_stem(measured.TOP_FIVE),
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
        settings=use(version=1, demonstrations=DEMONSTRATIONS),
    script:
        "../scripts/top_five.py"


rule trace_tables:
    input:
        **studied(measured.ANSWERS, measured.ANCHORS, measured.TRACED, measured.COUNTERFACTUALS),
        **studied(measured.PATCHING, measured.LENS_CURVES, measured.MARGINS, measured.ATTENTION),
        **studied(measured.EDGES, measured.KEY_HEADS, measured.HEAD_VIEWS, measured.KNOCKOUTS),
        **studied(measured.RELATED_TOKENS, measured.ERRORS),
        **(studied(measured.TOP_FIVE) if S.assistant.kind != "none" else {}),
        models=expand(out(MODEL_PIN), model=TRACED_MODELS),
    output:
        **by_stem(summed.OUTCOMES, summed.ATTRITION, summed.HEADS, summed.STABILITY, summed.KNOCKOUT),
        **by_stem(summed.LENS, summed.HEAD_ATTENTION, summed.HEAD_PROJECTIONS, summed.BACKTRACE),
        **by_stem(summed.STAGES, summed.STAGE_PLACEBOS, summed.FAILURES),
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
        "../scripts/trace_tables.py"


rule trace_figures:
    input:
        **dict(rules.trace_tables.output.items()),
        **studied(measured.ANCHORS, measured.TRACED, measured.EDGES, measured.HEAD_VIEWS),
    output:
        figure_files("Commonsense: stages", "stages", "trace_attrition", "failures"),
        figure_files("Commonsense: lens", "lens_concept", "lens_question_end", "lens_attribute"),
        figure_files("Commonsense: lens", "lens_connective", "lens_response"),
        figure_files("Commonsense: heads", "heads", "knockout", "head_projections"),
        figure_files("Commonsense: heads", "head_attention", "head_attention_example"),
        figure_files("Commonsense: back-tracing", "backtrace", "backtrace_example"),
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
        "../scripts/trace_figures.py"


TRACE_OUTPUTS = [*rules.trace_tables.output, *rules.trace_figures.output]
