# The two-hop study's tables and figures. None of these jobs loads a model.

from recallscope.tables import recall

DESIGN = {"promptings": TWOHOP.promptings, "score": TWOHOP.score, "seed": S.seed, "version": 2}
CONFLICT_PROMPTINGS = TWOHOP.conflicts.promptings


rule summarise_filter:
    input:
        dataset_steps=out(dataset_tables.ATTRITION),
        filter_steps=parts(raw.FILTER_STEPS),
    output:
        funnel=out(recall.FUNNEL),
    log:
        log_file("summarise_filter"),
    benchmark:
        benchmark_file("summarise_filter")
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1),
    script:
        "../scripts/summarise_filter.py"


rule summarise_neurons:
    input:
        neurons=parts(raw.KNOWLEDGE_NEURONS),
        facts=out(dataset_tables.FACTS),
        pins=parts(MODEL_PIN),
    output:
        localization=out(recall.LOCALIZATION),
        layers=out(recall.NEURON_LAYERS),
        shares=out(recall.NEURON_SHARES),
        figures=figure_files("Two-hop recall", "neuron_layers"),
    log:
        log_file("summarise_neurons"),
    benchmark:
        benchmark_file("summarise_neurons")
    conda:
        ENVIRONMENT
    params:
        settings=use(seed=S.seed, version=1),
    script:
        "../scripts/summarise_neurons.py"


rule summarise_scores:
    input:
        cohort=parts(raw.COHORT),
        answers=parts(raw.ANSWERS),
        facts=out(dataset_tables.FACTS),
        scores=parts(raw.SCORES),
        baselines=parts(raw.BASELINES),
        guesses=parts(raw.GUESSES),
        activity=parts(raw.ACTIVITY) + parts(raw.BASELINE_ACTIVITY),
    output:
        kn_scores=out(recall.KN_SCORES),
        sensitivity=out(recall.SCORE_SENSITIVITY),
        accuracy=out(recall.ACCURACY),
        errors=out(recall.ERROR_KINDS),
        figures=figure_files(
            "Two-hop recall",
            "accuracy",
            "errors",
            "kn_scores",
            "score_sensitivity",
            "activity_case",
            "activity_mean",
        ),
    log:
        log_file("summarise_scores"),
    benchmark:
        benchmark_file("summarise_scores")
    conda:
        ENVIRONMENT
    params:
        settings=use(**DESIGN),
    script:
        "../scripts/summarise_scores.py"


rule summarise_interventions:
    input:
        cohort=parts(raw.COHORT),
        answers=parts(raw.ANSWERS),
        edited=parts(raw.EDITED),
        guesses=parts(raw.GUESSES),
    output:
        interventions=out(recall.INTERVENTIONS),
        unguessable=out(recall.UNGUESSABLE_INTERVENTIONS),
        gaps=out(recall.CONTROL_GAPS),
        checks=out(recall.FACT_CHECKS),
        figures=figure_files("Two-hop recall", "interventions", "controls", "doses", "fact_checks"),
    log:
        log_file("summarise_interventions"),
    benchmark:
        benchmark_file("summarise_interventions")
    conda:
        ENVIRONMENT
    params:
        settings=use(**DESIGN, interventions=TWOHOP.interventions),
    script:
        "../scripts/summarise_interventions.py"


rule classify_shortcuts:
    input:
        cohort=parts(raw.COHORT),
        answers=parts(raw.ANSWERS),
        scores=parts(raw.SCORES),
        baselines=parts(raw.BASELINES),
        nulls=parts(raw.NULL_SCORES),
    output:
        classes=out(raw.CLASSES),
        shortcuts=out(recall.SHORTCUTS),
        sensitivity=out(recall.SHORTCUT_SENSITIVITY),
        nulls=out(recall.RECALL_NULLS),
        figures=figure_files("Two-hop recall", "shortcuts", "recall_nulls", "shortcut_sensitivity"),
    log:
        log_file("classify_shortcuts"),
    benchmark:
        benchmark_file("classify_shortcuts")
    conda:
        ENVIRONMENT
    params:
        settings=use(**DESIGN, shortcuts=TWOHOP.shortcuts),
    script:
        "../scripts/classify_shortcuts.py"


rule summarise_conflicts:
    input:
        cohort=parts(raw.COHORT),
        answers=parts(raw.CONTEXT_ANSWERS, prompting=CONFLICT_PROMPTINGS),
        scores=parts(raw.CONTEXT_SCORES, prompting=CONFLICT_PROMPTINGS),
    output:
        conflicts=out(recall.CONFLICTS),
        answers=out(recall.CONFLICT_ANSWERS),
        figures=figure_files("Two-hop recall", "conflict_hop1", "conflict_hop2"),
    log:
        log_file("summarise_conflicts"),
    benchmark:
        benchmark_file("summarise_conflicts")
    conda:
        ENVIRONMENT
    params:
        settings=use(**(DESIGN | {"promptings": CONFLICT_PROMPTINGS})),
    script:
        "../scripts/summarise_conflicts.py"


rule break_down:
    input:
        cohort=parts(raw.COHORT),
        answers=parts(raw.ANSWERS),
        edited=parts(raw.EDITED),
        classes=out(raw.CLASSES),
    output:
        breakdown=out(recall.BREAKDOWN),
        figures=figure_files("Two-hop recall", "by_relation", "by_bridge_and_popularity"),
    log:
        log_file("break_down"),
    benchmark:
        benchmark_file("break_down")
    conda:
        ENVIRONMENT
    params:
        settings=use(**DESIGN, interventions=TWOHOP.interventions, tau=TWOHOP.shortcuts.tau),
    script:
        "../scripts/break_down.py"


TWOHOP_OUTPUTS = [
    *DATASET_OUTPUTS,
    *rules.summarise_filter.output,
    *rules.summarise_neurons.output,
    *rules.summarise_scores.output,
    *rules.summarise_interventions.output,
    *rules.classify_shortcuts.output,
    *rules.summarise_conflicts.output,
    *rules.break_down.output,
]
