# Scores, interventions and conflicts on other localizers' neurons, beside the paper's.


from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.conflicts.tables import CONTEXT_SCORES
from recallscope.twohop.data.tables import FACTS
from recallscope.twohop.filter.tables import COHORT
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.localizers.tables import (
    LOCALIZER_BASELINES,
    LOCALIZER_CONTEXT_SCORES,
    LOCALIZER_EDITED,
    LOCALIZER_SCORES,
    LOCALIZER_SETS,
    RANKED_MATCHES,
    RANKINGS,
)
from recallscope.twohop.scores.tables import ANSWERS, BASELINES, SCORES

BESIDE = TWOHOP.localizers.beside
NONE_BESIDE = "" if BESIDE else "Name the localizers to run in twohop.localizers.beside, such as [contrast]."
STUDY_BY_LOCALIZER = STUDY | {
    "neurons": lambda w: ranking_parts(RANKINGS, w.localizer, w.model),
    "sets": out(LOCALIZER_SETS),
}

if not BESIDE:
    NOT_RUN["by_localizer"] = ""


rule select_by_localizer:
    input:
        model=out(MODEL_PIN),
        facts=out(FACTS),
        cohort=out(COHORT),
        rankings=lambda w: ranking_parts(RANKINGS, w.localizer, w.model),
        ranked_matches=lambda w: ranking_parts(RANKED_MATCHES, w.localizer, w.model),
    output:
        **by_name(LOCALIZER_SETS),
    log:
        log_file("select_by_localizer/{model}/{localizer}"),
    benchmark:
        benchmark_file("select_by_localizer/{model}/{localizer}")
    conda:
        ENVIRONMENT
    params:
        settings=use(
            size=TWOHOP.localizers.size,
            generic_share=TWOHOP.selection.generic_share,
            draws=TWOHOP.interventions.draws,
            seed=S.seed,
            version=1,
        ),
    script:
        f"{PACKAGE}/twohop/localizers/scripts/select_by_localizer.py"


rule baselines_by_localizer:
    input:
        **STUDY_BY_LOCALIZER,
    output:
        **by_name(LOCALIZER_BASELINES),
    log:
        log_file("baselines_by_localizer/{model}/{localizer}/{shard}"),
    benchmark:
        benchmark_file("baselines_by_localizer/{model}/{localizer}/{shard}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(WORK.baselines),
    params:
        settings=use(**DIRECT, **GRADING, **SCORING, shards=TWOHOP.shards),
    script:
        f"{PACKAGE}/twohop/localizers/scripts/baselines_by_localizer.py"


rule scores_by_localizer:
    input:
        **STUDY_BY_LOCALIZER,
    output:
        **by_name(LOCALIZER_SCORES),
    log:
        log_file("scores_by_localizer/{model}/{localizer}/{prompting}/{shard}"),
    benchmark:
        benchmark_file("scores_by_localizer/{model}/{localizer}/{prompting}/{shard}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(lambda w: WORK.scores(w.prompting)),
    params:
        settings=use(**PROMPTED, **SCORING),
    script:
        f"{PACKAGE}/twohop/localizers/scripts/scores_by_localizer.py"


rule intervene_by_localizer:
    input:
        **STUDY_BY_LOCALIZER,
        answers=out(ANSWERS),
    output:
        **by_name(LOCALIZER_EDITED),
    log:
        log_file("intervene_by_localizer/{model}/{localizer}/{prompting}/{shard}"),
    benchmark:
        benchmark_file("intervene_by_localizer/{model}/{localizer}/{prompting}/{shard}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(lambda w: WORK.interventions(w.prompting)),
    params:
        settings=use(**PROMPTED, interventions=TWOHOP.interventions, seed=S.seed),
    script:
        f"{PACKAGE}/twohop/localizers/scripts/intervene_by_localizer.py"


rule conflicts_by_localizer:
    input:
        **STUDY_BY_LOCALIZER,
    output:
        **by_name(LOCALIZER_CONTEXT_SCORES),
    log:
        log_file("conflicts_by_localizer/{model}/{localizer}/{prompting}/{shard}"),
    benchmark:
        benchmark_file("conflicts_by_localizer/{model}/{localizer}/{prompting}/{shard}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(lambda w: WORK.conflicts(w.prompting)),
    params:
        settings=use(**PROMPTED, **SCORING, seed=S.seed),
    script:
        f"{PACKAGE}/twohop/localizers/scripts/conflicts_by_localizer.py"


rule summarise_by_localizer:
    input:
        **{table.name: parts(table) for table in (COHORT, ANSWERS, SCORES, BASELINES, EDITED, CONTEXT_SCORES)},
        **{
            table.name: parts(table, localizer=BESIDE)
            for table in (LOCALIZER_SCORES, LOCALIZER_BASELINES, LOCALIZER_EDITED, LOCALIZER_CONTEXT_SCORES)
        },
        obstacle=refusal(NONE_BESIDE),
    output:
        **tables_of("by_localizer"),
        figures=figures_of("by_localizer"),
    log:
        log_file("summarise_by_localizer"),
    benchmark:
        benchmark_file("summarise_by_localizer")
    conda:
        ENVIRONMENT
    params:
        settings=use(
            **DESIGN | {"version": 3},
            beside=BESIDE,
            interventions=TWOHOP.interventions,
            context_promptings=TWOHOP.conflicts.promptings,
        ),
    script:
        f"{PACKAGE}/twohop/localizers/scripts/summarise_by_localizer.py"
