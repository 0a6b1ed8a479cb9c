# The results within groups of chains.


from recallscope.twohop.filter.tables import COHORT
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.scores.tables import ANSWERS
from recallscope.twohop.shortcuts.tables import CLASSES


rule break_down:
    input:
        cohort=parts(COHORT),
        answers=parts(ANSWERS),
        edited=parts(EDITED),
        classes=out(CLASSES),
    output:
        **tables_of("breakdown"),
        figures=figures_of("breakdown"),
    log:
        log_file("break_down"),
    benchmark:
        benchmark_file("break_down")
    conda:
        ENVIRONMENT
    params:
        settings=use(**DESIGN, interventions=TWOHOP.interventions, tau=TWOHOP.shortcuts.tau),
    script:
        f"{PACKAGE}/twohop/breakdown/scripts/break_down.py"
