# The two-hop study's measurements: filter, localization, scores, interventions and conflicts.

from recallscope.bundle import prompts as bundled_prompts
from recallscope.tables import dataset as dataset_tables
from recallscope.tables import twohop as raw
from recallscope.twohop.demonstrations import BUNDLED
from recallscope.twohop.workload import Workload

TWOHOP = S.twohop
TWOHOP_MODELS = [model_label(name) for name in TWOHOP.models]
WORK = Workload.of(S)
DEMONSTRATIONS = TWOHOP.prompts.demonstrations or str(BUNDLED)
# Reasoning's length cannot affect a prompt that asks for none.
DIRECT_PROMPTS = TWOHOP.prompts.model_dump(exclude={"reasoning_tokens"})
ASKING = {"model": out(MODEL_PIN), "demonstrations": DEMONSTRATIONS, "facts": out(dataset_tables.FACTS)}
STUDY = ASKING | {
    **GRADING_FILES,
    "cohort": out(raw.COHORT),
    "neurons": out(raw.KNOWLEDGE_NEURONS),
    "sets": out(raw.NEURON_SETS),
}
DIRECT = {"prompts": DIRECT_PROMPTS, "wording": bundled_prompts("twohop")["no_cot"], "version": 1}
PROMPTED = {
    "prompts": TWOHOP.prompts,
    "wording": bundled_prompts("twohop"),
    "shards": TWOHOP.shards,
    "version": 1,
    **GRADING,
}


wildcard_constraints:
    prompting="no_cot|zero_shot|few_shot",


include: "functions/twohop.smk"


rule ask_facts:
    input:
        **ASKING,
        **GRADING_FILES,
        chains=out(dataset_tables.CHAINS),
        questions=out(dataset_tables.QUESTIONS),
    output:
        knowledge=out(raw.KNOWLEDGE),
    log:
        log_file("ask_facts/{model}/{shard}"),
    benchmark:
        benchmark_file("ask_facts/{model}/{shard}")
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
        "../scripts/ask_facts.py"


rule choose_cohort:
    input:
        chains=out(dataset_tables.CHAINS),
        demonstrations=DEMONSTRATIONS,
        knowledge=lambda w: parts(
            raw.KNOWLEDGE, TWOHOP.filter.shards, TWOHOP_MODELS if TWOHOP.cohort.shared else w.model
        ),
    output:
        cohort=out(raw.COHORT),
        steps=out(raw.FILTER_STEPS),
    log:
        log_file("choose_cohort/{model}"),
    benchmark:
        benchmark_file("choose_cohort/{model}")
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
        "../scripts/choose_cohort.py"


rule locate_facts:
    input:
        **ASKING,
        cohort=out(raw.COHORT),
        knowledge=lambda w: parts(raw.KNOWLEDGE, TWOHOP.filter.shards, w.model),
    output:
        attributions=out(raw.ATTRIBUTIONS),
        matches=out(raw.MATCHES),
    log:
        log_file("locate_facts/{model}/{shard}"),
    benchmark:
        benchmark_file("locate_facts/{model}/{shard}")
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
        "../scripts/locate_facts.py"


rule locate_passwords:
    input:
        model=out(MODEL_PIN),
        demonstrations=DEMONSTRATIONS,
        cohort=out(raw.COHORT),
    output:
        attributions=out(raw.PASSWORD_ATTRIBUTIONS),
    log:
        log_file("locate_passwords/{model}"),
    benchmark:
        benchmark_file("locate_passwords/{model}")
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
            questions=bundled_prompts("twohop")["password"],
            seed=S.seed,
        ),
    script:
        "../scripts/locate_passwords.py"


rule select_neurons:
    input:
        model=out(MODEL_PIN),
        facts=out(dataset_tables.FACTS),
        cohort=out(raw.COHORT),
        attributions=lambda w: parts(raw.ATTRIBUTIONS, TWOHOP.locate.shards, w.model),
        matches=lambda w: parts(raw.MATCHES, TWOHOP.locate.shards, w.model),
        passwords=out(raw.PASSWORD_ATTRIBUTIONS),
    output:
        passwords=out(raw.PASSWORD_NEURONS),
        neurons=out(raw.KNOWLEDGE_NEURONS),
        sets=out(raw.NEURON_SETS),
    log:
        log_file("select_neurons/{model}"),
    benchmark:
        benchmark_file("select_neurons/{model}")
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
        "../scripts/select_neurons.py"


rule measure_baselines:
    input:
        **STUDY,
    output:
        baselines=out(raw.BASELINES),
        guesses=out(raw.GUESSES),
        activity=out(raw.BASELINE_ACTIVITY),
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
        settings=use(**DIRECT, **GRADING, shards=TWOHOP.shards),
    script:
        "../scripts/measure_baselines.py"


rule measure_scores:
    input:
        **STUDY,
    output:
        answers=out(raw.ANSWERS),
        scores=out(raw.SCORES),
        nulls=out(raw.NULL_SCORES),
        activity=out(raw.ACTIVITY),
    log:
        log_file("measure_scores/{model}/{prompting}/{shard}"),
    benchmark:
        benchmark_file("measure_scores/{model}/{prompting}/{shard}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(lambda w: (1 + TWOHOP.placebos.nulls) * WORK.scores(w.prompting)),
    params:
        settings=use(**PROMPTED, nulls=TWOHOP.placebos.nulls, seed=S.seed),
    script:
        "../scripts/measure_scores.py"


rule intervene:
    input:
        **STUDY,
        answers=out(raw.ANSWERS),
    output:
        edited=out(raw.EDITED),
    log:
        log_file("intervene/{model}/{prompting}/{shard}"),
    benchmark:
        benchmark_file("intervene/{model}/{prompting}/{shard}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(lambda w: WORK.interventions(w.prompting)),
    params:
        settings=use(**PROMPTED, interventions=TWOHOP.interventions, seed=S.seed),
    script:
        "../scripts/intervene.py"


rule measure_conflicts:
    input:
        **STUDY,
    output:
        answers=out(raw.CONTEXT_ANSWERS),
        scores=out(raw.CONTEXT_SCORES),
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
        settings=use(**PROMPTED, seed=S.seed),
    script:
        "../scripts/measure_conflicts.py"
