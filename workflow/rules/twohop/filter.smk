# The knowledge filter, and each model's cohort.


from recallscope.twohop.data.tables import ATTRITION, CHAINS, CLOZES, QUESTIONS
from recallscope.twohop.filter.tables import CHAIN_FATES, COHORT, FILTER_STEPS, KNOWLEDGE, TOO_LONG


rule ask_facts:
    input:
        **ASKING,
        **GRADING_FILES,
        chains=out(CHAINS),
        questions=out(QUESTIONS),
    output:
        knowledge=out(KNOWLEDGE),
        too_long=out(TOO_LONG),
    log:
        log_file("ask_facts/{model}/{shard}"),
    benchmark:
        benchmark_file("ask_facts/{model}/{shard}")
    priority: EARLY
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(WORK.filter),
    params:
        settings=lambda w: use(
            **DIRECT, **GRADING, chains=TWOHOP.chains_asked(w.model), shards=TWOHOP.filter.shards
        ),
    script:
        f"{PACKAGE}/twohop/filter/scripts/ask_facts.py"


rule choose_cohort:
    input:
        chains=out(CHAINS),
        clozes=out(CLOZES),
        demonstrations=TWOHOP_EXAMPLES,
        knowledge=lambda w: parts(KNOWLEDGE, TWOHOP_MODELS if TWOHOP.cohort.shared else w.model),
        too_long=lambda w: parts(TOO_LONG, TWOHOP_MODELS if TWOHOP.cohort.shared else w.model),
    output:
        cohort=out(COHORT),
        steps=out(FILTER_STEPS),
        chain_fates=out(CHAIN_FATES),
    log:
        log_file("choose_cohort/{model}"),
    benchmark:
        benchmark_file("choose_cohort/{model}")
    priority: EARLY
    conda:
        ENVIRONMENT
    params:
        settings=lambda w: use(
            prompts=DIRECT_PROMPTS,
            chains=TWOHOP.chains_asked(w.model),
            known_share=TWOHOP.filter.known_share,
            cohort=TWOHOP.cohort,
            seed=S.seed,
            version=1,
        ),
    script:
        f"{PACKAGE}/twohop/filter/scripts/choose_cohort.py"


rule summarise_filter:
    input:
        dataset_steps=out(ATTRITION),
        filter_steps=parts(FILTER_STEPS),
    output:
        **tables_of("filter"),
    log:
        log_file("summarise_filter"),
    benchmark:
        benchmark_file("summarise_filter")
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1),
    script:
        f"{PACKAGE}/twohop/filter/scripts/summarise_filter.py"
