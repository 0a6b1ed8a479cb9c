# Which hops were recalled. Neither job loads a model.


from recallscope.twohop.filter.tables import COHORT
from recallscope.twohop.scores.tables import ANSWERS, BASELINES, NULL_SCORES, SCORES
from recallscope.twohop.shortcuts.tables import CLASSES


rule classify_shortcuts:
    input:
        answers=parts(ANSWERS),
        scores=parts(SCORES),
        baselines=parts(BASELINES),
        nulls=parts(NULL_SCORES),
    output:
        classes=out(CLASSES),
    log:
        log_file("classify_shortcuts"),
    benchmark:
        benchmark_file("classify_shortcuts")
    conda:
        ENVIRONMENT
    params:
        settings=use(version=2, score=TWOHOP.score, shortcuts=TWOHOP.shortcuts),
    script:
        f"{PACKAGE}/twohop/shortcuts/scripts/classify_shortcuts.py"


rule summarise_shortcuts:
    input:
        cohort=parts(COHORT),
        classes=out(CLASSES),
    output:
        **tables_of("shortcuts"),
        figures=figures_of("shortcuts"),
    log:
        log_file("summarise_shortcuts"),
    benchmark:
        benchmark_file("summarise_shortcuts")
    conda:
        ENVIRONMENT
    params:
        settings=use(**DESIGN, shortcuts=TWOHOP.shortcuts),
    script:
        f"{PACKAGE}/twohop/shortcuts/scripts/summarise_shortcuts.py"
