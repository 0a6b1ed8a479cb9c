# Selective fine-tuning. Components are ranked on training items, and all data sets are evaluated.


from recallscope.commonsense import tables as measured
from recallscope.commonsense.data.tables import ITEMS
from recallscope.tables.models import MODEL_PIN
from recallscope.tuning import tables as tuned
from recallscope.tuning.workload import TuningWorkload

TUNING_WORK = TuningWorkload(S)
CHECKED = f"{OUT}/tuning/{{model}}/.checked"
# With the version of the study's own answers, whose saved work these rules share.
ANSWERING = {
    key: value for key, value in rules.commonsense_answers.params.settings.items() if key != "candidates"
}

with stop_on_error():
    TUNING.check_names(S.model_names(), CS.datasets)
    for name in TUNED_NAMES.values():
        if S.model(name).delta:
            raise RecallscopeError(
                f"tuning.models: '{name}' has a delta. To tune it again, name its merged folder."
            )
    if ASSISTED and S.assistant.kind == "none":
        raise RecallscopeError("tuning.rationales: the source 'assistant' needs assistant.kind.")

if TUNING.merge:
    FURTHER_OUTPUTS["ssft"] = of_runs(tuned.MERGED)


rule check_tuning:
    input:
        model=out(MODEL_PIN),
    output:
        touch(CHECKED),
    log:
        log_file("check_tuning/{model}"),
    benchmark:
        benchmark_file("check_tuning/{model}")
    priority: 10  # before any item is traced
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=lambda w: use(version=1, heads=tuning_of(w).heads, mlps=tuning_of(w).mlps),
    script:
        f"{PACKAGE}/tuning/scripts/check_tuning.py"


rule rank_components:
    input:
        patching=of_training_set(measured.PATCHING),
        lens=of_training_set(measured.LENS_CURVES),
        item_table=of_training_set(ITEMS),
    output:
        ranking=out(tuned.RANKING),
    log:
        log_file("rank_components/{model}/{trained_on}"),
    benchmark:
        benchmark_file("rank_components/{model}/{trained_on}")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1, rank_mlps_by=TUNING.rank_mlps_by, mode=CS.mode),
    script:
        f"{PACKAGE}/tuning/scripts/rank_components.py"


rule given_rationales:
    input:
        item_table=of_training_set(ITEMS),
        assistant=lambda w: ASSISTANT_PIN if RATIONALES[w.trained_on] == "assistant" else [],
        request=lambda w: (
            [ROOT / "config/prompts/tuning.yaml"] if RATIONALES[w.trained_on] == "assistant" else []
        ),
    output:
        samples=out(tuned.SAMPLES),
    log:
        log_file("given_rationales/{model}/{trained_on}"),
    benchmark:
        benchmark_file("given_rationales/{model}/{trained_on}")
    wildcard_constraints:
        trained_on=with_rationales_from("dataset", "assistant"),
    localrule: ASSISTANT_ON_SUBMIT_HOST or not ASSISTED
    conda:
        ENVIRONMENT
    threads: ASSISTANT_THREADS if ASSISTED else 1
    resources:
        **(assistant_resources(1000 * (TUNING.training_items or 10_000)) if ASSISTED else {}),
    params:
        settings=lambda w: use(
            version=1,
            count=TUNING.training_items,
            assistant=ASSISTANT if RATIONALES[w.trained_on] == "assistant" else {"kind": "none"},
            seed=S.seed,
        ),
    script:
        f"{PACKAGE}/tuning/scripts/given_rationales.py"


rule own_rationales:
    input:
        **GRADING_FILES,
        model=out(MODEL_PIN),
        item_table=of_training_set(ITEMS),
        demonstrations=DEMONSTRATION_FILES,
    output:
        samples=out(tuned.SAMPLES),
    log:
        log_file("own_rationales/{model}/{trained_on}"),
    benchmark:
        benchmark_file("own_rationales/{model}/{trained_on}")
    wildcard_constraints:
        trained_on=with_rationales_from("model"),
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(lambda w: TUNING_WORK.own_rationales(w.trained_on)),
    params:
        settings=use(**ANSWERING, count=TUNING.training_items),
    script:
        f"{PACKAGE}/tuning/scripts/own_rationales.py"


rule tune:
    input:
        model=out(MODEL_PIN),
        item_table=of_training_set(ITEMS),
        demonstrations=DEMONSTRATION_FILES,
        samples=out(tuned.SAMPLES),
        ranking=lambda w: out(tuned.RANKING) if selection(w) else [],
        checked=lambda w: CHECKED if selection(w) else [],
    output:
        delta=f"{OUT}/{tuned.DELTA}",
        components=out(tuned.COMPONENTS),
        losses=out(tuned.LOSSES),
        cost=out(tuned.COST),
    log:
        log_file(f"tune/{TUNING_RUN}"),
    benchmark:
        benchmark_file(f"tune/{TUNING_RUN}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **training_resources(),
    params:
        settings=lambda w: use(
            version=2 if w.method == "random" else 1,
            name=TUNED_NAMES[w.model],
            demonstrations=DEMONSTRATION_SETTINGS,
            selection=selection(w),
            training=TUNING.training.affecting(w.method),
            seed=S.seed,
        ),
    script:
        f"{PACKAGE}/tuning/scripts/tune.py"


EVALUATION_INPUTS = {
    **GRADING_FILES,
    "model": out(MODEL_PIN),
    "item_table": expand(out(ITEMS), dataset=list(CS.datasets)),
    "demonstrations": DEMONSTRATION_FILES,
    "anchors": lambda w: expand(out(measured.ANCHORS), model=w.model, dataset=lens_on(w), split="dev"),
    "errors": lambda w: (
        expand(out(measured.ERRORS), model=w.model, dataset=lens_on(w), split="dev")
        if S.assistant.kind != "none"
        else []
    ),
}


rule evaluate_base:
    input:
        **EVALUATION_INPUTS,
    output:
        answers=out(tuned.BASE_ANSWERS),
        lens=out(tuned.BASE_LENS),
        attributes=out(tuned.RIGHT_ATTRIBUTES),
    log:
        log_file("evaluate_base/{model}"),
    benchmark:
        benchmark_file("evaluate_base/{model}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(lambda w: TUNING_WORK.evaluation),
    params:
        settings=lambda w: use(
            **ANSWERING,
            count=TUNING.evaluation_items,
            lens_version=3,  # unlike `version`, it reruns the rule and keeps the saved work
            lens_on=lens_on(w),
            lens_items=TUNING.lens_items,
        ),
    script:
        f"{PACKAGE}/tuning/scripts/evaluate_tuning.py"


use rule evaluate_base as evaluate_tuned with:
    input:
        **EVALUATION_INPUTS,
        delta=rules.tune.output.delta,
        provenance=rules.tune.output.cost,
    output:
        answers=out(tuned.TUNED_ANSWERS),
        lens=out(tuned.TUNED_LENS),
    log:
        log_file(f"evaluate_tuned/{TUNING_RUN}"),
    benchmark:
        benchmark_file(f"evaluate_tuned/{TUNING_RUN}")


rule merge_tuned:
    input:
        model=out(MODEL_PIN),
        delta=rules.tune.output.delta,
    output:
        folder=directory(f"{OUT}/{tuned.MERGED}"),
    log:
        log_file(f"merge_tuned/{TUNING_RUN}"),
    benchmark:
        benchmark_file(f"merge_tuned/{TUNING_RUN}")
    conda:
        ENVIRONMENT
    resources:
        **{name: model_resources(0)[name] for name in ("mem_mb", "runtime")},
    params:
        settings=use(version=1),
    script:
        f"{PACKAGE}/tuning/scripts/merge_tuned.py"


rule ssft_tables:
    input:
        base=of_runs(tuned.BASE_ANSWERS.path),
        tuned=of_runs(tuned.TUNED_ANSWERS.path),
        base_lens=of_runs(tuned.BASE_LENS.path),
        tuned_lens=of_runs(tuned.TUNED_LENS.path),
        attributes=of_runs(tuned.RIGHT_ATTRIBUTES.path),
        losses=of_runs(tuned.LOSSES.path),
        costs=of_runs(tuned.COST.path),
    output:
        **tables_of("ssft"),
    log:
        log_file("ssft_tables"),
    benchmark:
        benchmark_file("ssft_tables")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=3, seed=S.seed),
    script:
        f"{PACKAGE}/tuning/scripts/ssft_tables.py"


rule ssft_figures:
    input:
        **tables_of("ssft"),
    output:
        figures_of("ssft"),
    log:
        log_file("ssft_figures"),
    benchmark:
        benchmark_file("ssft_figures")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1),
    script:
        f"{PACKAGE}/tuning/scripts/ssft_figures.py"
