# A sentence before the question.


from recallscope.twohop.conflicts.tables import CONTEXT_ANSWERS, CONTEXT_SCORES
from recallscope.twohop.filter.tables import COHORT


rule measure_conflicts:
    input:
        **STUDY,
    output:
        context_answers=out(CONTEXT_ANSWERS),
        context_scores=out(CONTEXT_SCORES),
    log:
        log_file("measure_conflicts/{model}/{prompting}/{shard}"),
    benchmark:
        benchmark_file("measure_conflicts/{model}/{prompting}/{shard}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(lambda w: WORK.conflicts(w.prompting)),
    params:
        settings=use(**PROMPTED, **SCORING, seed=S.seed),
    script:
        f"{PACKAGE}/twohop/conflicts/scripts/measure_conflicts.py"


rule summarise_conflicts:
    input:
        cohort=parts(COHORT),
        answers=parts(CONTEXT_ANSWERS),
        scores=parts(CONTEXT_SCORES),
    output:
        **tables_of("conflicts"),
        figures=figures_of("conflicts"),
    log:
        log_file("summarise_conflicts"),
    benchmark:
        benchmark_file("summarise_conflicts")
    conda:
        ENVIRONMENT
    params:
        settings=use(**(DESIGN | {"promptings": TWOHOP.conflicts.promptings, "version": 3})),
    script:
        f"{PACKAGE}/twohop/conflicts/scripts/summarise_conflicts.py"
