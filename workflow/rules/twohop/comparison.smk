# Differences between the models.


from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.data.tables import CHAINS, FACTS
from recallscope.twohop.filter.tables import KNOWLEDGE
from recallscope.twohop.interventions.tables import EDITED
from recallscope.twohop.neurons.tables import KNOWLEDGE_NEURONS
from recallscope.twohop.scores.tables import ANSWERS
from recallscope.twohop.shortcuts.tables import CLASSES

if len(TWOHOP_MODELS) < 2:
    NOT_RUN["comparison"] = ""


rule compare_models:
    input:
        obstacle=refusal("comparison: list two models or more in twohop.models." * ("comparison" in NOT_RUN)),
        chains=out(CHAINS),
        facts=out(FACTS),
        knowledge=parts(KNOWLEDGE),
        pins=parts(MODEL_PIN),
        neurons=parts(KNOWLEDGE_NEURONS),
        answers=parts(ANSWERS),
        edited=parts(EDITED),
        classes=parts(CLASSES),
    output:
        **tables_of("comparison"),
        figures=figures_of("comparison"),
    log:
        log_file("compare_models"),
    benchmark:
        benchmark_file("compare_models")
    conda:
        ENVIRONMENT
    params:
        settings=use(
            version=2,
            models=TWOHOP_MODELS,
            known_share=TWOHOP.filter.known_share,
            score=TWOHOP.score,
            interventions=TWOHOP.interventions,
            tau=TWOHOP.shortcuts.tau,
            seed=S.seed,
        ),
    script:
        f"{PACKAGE}/twohop/comparison/scripts/compare_models.py"
