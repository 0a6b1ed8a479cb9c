# The unedited model's answers and KN scores.


from recallscope.twohop.data.tables import FACTS
from recallscope.twohop.filter.tables import COHORT
from recallscope.twohop.scores.tables import (
    ACTIVITY,
    ANSWERS,
    BASELINES,
    BASELINE_ACTIVITY,
    GUESSES,
    NULL_SCORES,
    SCORES,
)


rule measure_baselines:
    input:
        **STUDY,
    output:
        baselines=out(BASELINES),
        guesses=out(GUESSES),
        baseline_activity=out(BASELINE_ACTIVITY),
    log:
        log_file("measure_baselines/{model}/{shard}"),
    benchmark:
        benchmark_file("measure_baselines/{model}/{shard}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(WORK.baselines),
    params:
        settings=use(**DIRECT, **GRADING, **SCORING, shards=TWOHOP.shards),
    script:
        f"{PACKAGE}/twohop/scores/scripts/measure_baselines.py"


rule measure_scores:
    input:
        **STUDY,
    output:
        answers=out(ANSWERS),
        scores=out(SCORES),
        nulls=out(NULL_SCORES),
        activity=out(ACTIVITY),
    log:
        log_file("measure_scores/{model}/{prompting}/{shard}"),
    benchmark:
        benchmark_file("measure_scores/{model}/{prompting}/{shard}")
    priority: EARLY
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(lambda w: (1 + TWOHOP.placebos.nulls) * WORK.scores(w.prompting)),
    params:
        settings=use(**PROMPTED, **SCORING, nulls=TWOHOP.placebos.nulls, seed=S.seed),
    script:
        f"{PACKAGE}/twohop/scores/scripts/measure_scores.py"


rule summarise_scores:
    input:
        cohort=parts(COHORT),
        answers=parts(ANSWERS),
        facts=out(FACTS),
        scores=parts(SCORES),
        baselines=parts(BASELINES),
        guesses=parts(GUESSES),
        activity=parts(ACTIVITY) + parts(BASELINE_ACTIVITY),
    output:
        **tables_of("scores"),
        figures=figures_of("scores"),
    log:
        log_file("summarise_scores"),
    benchmark:
        benchmark_file("summarise_scores")
    conda:
        ENVIRONMENT
    params:
        settings=use(**DESIGN | {"version": 3}),
    script:
        f"{PACKAGE}/twohop/scores/scripts/summarise_scores.py"
