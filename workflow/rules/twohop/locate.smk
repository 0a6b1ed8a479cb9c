# Knowledge neurons, their control sets and the password placebo.


from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.data.tables import CLOZES, FACTS
from recallscope.twohop.filter.tables import COHORT, KNOWLEDGE
from recallscope.twohop.neurons.tables import (
    ATTRIBUTIONS,
    KNOWLEDGE_NEURONS,
    MATCHES,
    NEURON_SETS,
    PASSWORD_ATTRIBUTIONS,
    PASSWORD_NEURONS,
)


rule locate_facts:
    input:
        **ASKING,
        cohort=out(COHORT),
        knowledge=lambda w: parts(KNOWLEDGE, w.model),
    output:
        attributions=out(ATTRIBUTIONS),
        matches=out(MATCHES),
    log:
        log_file("locate_facts/{model}/{shard}"),
    benchmark:
        benchmark_file("locate_facts/{model}/{shard}")
    priority: EARLY
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(WORK.locate),
    params:
        settings=lambda w: use(
            **DIRECT, locate=TWOHOP.locate_of(w.model), shards=TWOHOP.locate.shards, seed=S.seed
        ),
    script:
        f"{PACKAGE}/twohop/neurons/scripts/locate_facts.py"


rule locate_passwords:
    input:
        model=out(MODEL_PIN),
        demonstrations=TWOHOP_EXAMPLES,
        clozes=out(CLOZES),
        cohort=out(COHORT),
    output:
        password_attributions=out(PASSWORD_ATTRIBUTIONS),
    log:
        log_file("locate_passwords/{model}"),
    benchmark:
        benchmark_file("locate_passwords/{model}")
    priority: EARLY
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(WORK.passwords),
    params:
        settings=lambda w: use(
            **DIRECT,
            locate=TWOHOP.locate_of(w.model),
            passwords=TWOHOP.placebos.passwords,
            questions=WORDING["password"],
            seed=S.seed,
        ),
    script:
        f"{PACKAGE}/twohop/neurons/scripts/locate_passwords.py"


rule select_neurons:
    input:
        model=out(MODEL_PIN),
        facts=out(FACTS),
        cohort=out(COHORT),
        attributions=lambda w: parts(ATTRIBUTIONS, w.model),
        matches=lambda w: parts(MATCHES, w.model),
        password_attributions=out(PASSWORD_ATTRIBUTIONS),
    output:
        password_neurons=out(PASSWORD_NEURONS),
        neurons=out(KNOWLEDGE_NEURONS),
        sets=out(NEURON_SETS),
    log:
        log_file("select_neurons/{model}"),
    benchmark:
        benchmark_file("select_neurons/{model}")
    priority: EARLY
    conda:
        ENVIRONMENT
    params:
        settings=use(
            selection=TWOHOP.selection,
            sensitivity=TWOHOP.sensitivity,
            draws=TWOHOP.interventions.draws,
            seed=S.seed,
            version=1,
        ),
    script:
        f"{PACKAGE}/twohop/neurons/scripts/select_neurons.py"


rule summarise_neurons:
    input:
        neurons=parts(KNOWLEDGE_NEURONS),
        facts=out(FACTS),
        pins=parts(MODEL_PIN),
    output:
        **tables_of("locate"),
        figures=figures_of("locate"),
    log:
        log_file("summarise_neurons"),
    benchmark:
        benchmark_file("summarise_neurons")
    conda:
        ENVIRONMENT
    params:
        settings=use(seed=S.seed, version=1),
    script:
        f"{PACKAGE}/twohop/neurons/scripts/summarise_neurons.py"
