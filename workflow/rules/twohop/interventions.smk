# Enhancing and suppressing.


from recallscope.twohop.filter.tables import COHORT
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.scores.tables import ANSWERS, GUESSES


rule intervene:
    input:
        **STUDY,
        answers=out(ANSWERS),
    output:
        edited=out(EDITED),
    log:
        log_file("intervene/{model}/{prompting}/{shard}"),
    benchmark:
        benchmark_file("intervene/{model}/{prompting}/{shard}")
    priority: EARLY
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(lambda w: WORK.interventions(w.prompting)),
    params:
        settings=use(**PROMPTED, interventions=TWOHOP.interventions, seed=S.seed),
    script:
        f"{PACKAGE}/twohop/interventions/scripts/intervene.py"


rule summarise_interventions:
    input:
        cohort=parts(COHORT),
        answers=parts(ANSWERS),
        edited=parts(EDITED),
        guesses=parts(GUESSES),
    output:
        **tables_of("interventions"),
        figures=figures_of("interventions"),
    log:
        log_file("summarise_interventions"),
    benchmark:
        benchmark_file("summarise_interventions")
    conda:
        ENVIRONMENT
    params:
        settings=use(**DESIGN, interventions=TWOHOP.interventions),
    script:
        f"{PACKAGE}/twohop/interventions/scripts/summarise_interventions.py"
