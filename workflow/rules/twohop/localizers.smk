# Each localizer's ranking of a fact's neurons, and the two comparisons of the localizers.


from recallscope.config.localizers import localizer_versions
from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.data.tables import FACTS, QUESTIONS
from recallscope.twohop.filter.tables import COHORT, KNOWLEDGE
from recallscope.twohop.localizers.tables import LOCALIZER_TRIALS, PLANTINGS, RANKED_MATCHES, RANKINGS

COMPARED = {name: localizer_versions()[name] for name in TWOHOP.localizers.compared_names()}
PLANTED_MODELS = [model_label(name) for name in TWOHOP.localizers.planted.models or []] or NEURON_MODELS
NEIGHBOURS = {"known_share": TWOHOP.filter.known_share, "shards": TWOHOP.locate.shards, "seed": S.seed}

if not TWOHOP.localizers.in_report:
    NOT_RUN["localizers"] = NOT_RUN["planted_facts"] = ""


rule rank_neurons:
    input:
        **ASKING,
        cohort=out(COHORT),
        knowledge=lambda w: parts(KNOWLEDGE, w.model),
    output:
        **by_name(RANKINGS, RANKED_MATCHES),
    log:
        log_file("rank_neurons/{model}/{localizer}/{shard}"),
    benchmark:
        benchmark_file("rank_neurons/{model}/{localizer}/{shard}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(WORK.locate),
    params:
        settings=lambda w: use(
            **DIRECT,
            **NEIGHBOURS,
            locate=TWOHOP.locate_of(w.model),
            rivals=TWOHOP.localizers.rivals,
            localizer_version=localizer_versions()[w.localizer],
        ),
    script:
        f"{PACKAGE}/twohop/localizers/scripts/rank_neurons.py"


rule try_localizer:
    input:
        **ASKING,
        **GRADING_FILES,
        **by_name(RANKINGS, RANKED_MATCHES),
        cohort=out(COHORT),
        questions=out(QUESTIONS),
        knowledge=lambda w: parts(KNOWLEDGE, w.model),
    output:
        **by_name(LOCALIZER_TRIALS),
    log:
        log_file("try_localizer/{model}/{localizer}/{shard}"),
    benchmark:
        benchmark_file("try_localizer/{model}/{localizer}/{shard}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(WORK.localizer_trials),
    params:
        settings=use(
            **DIRECT,
            **GRADING,
            **NEIGHBOURS,
            sizes=TWOHOP.localizers.sizes,
            matched_sizes=TWOHOP.localizers.matched_sizes,
            factor=TWOHOP.interventions.factor,
            span=TWOHOP.interventions.span,
        ),
    script:
        f"{PACKAGE}/twohop/localizers/scripts/try_localizer.py"


rule compare_localizers:
    input:
        trials=ranking_parts(LOCALIZER_TRIALS, list(COMPARED)),
        rankings=ranking_parts(RANKINGS, list(COMPARED)),
        facts=out(FACTS),
    output:
        **tables_of("localizers"),
        figures=figures_of("localizers"),
    log:
        log_file("compare_localizers"),
    benchmark:
        benchmark_file("compare_localizers")
    conda:
        ENVIRONMENT
    params:
        settings=use(sizes=TWOHOP.localizers.sizes, seed=S.seed, version=2),
    script:
        f"{PACKAGE}/twohop/localizers/scripts/compare_localizers.py"


rule plant_facts:
    input:
        model=out(MODEL_PIN),
    output:
        **by_name(PLANTINGS),
    log:
        log_file("plant_facts/{model}/{shard}"),
    benchmark:
        benchmark_file("plant_facts/{model}/{shard}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(WORK.plantings),
    params:
        settings=use(
            localizers=TWOHOP.localizers.model_dump(include={"compared", "rivals", "planted"}),
            localizer_versions=COMPARED,
            locate=TWOHOP.locate,
            shards=TWOHOP.locate.shards,
            wording=bundled_prompts("planted"),
            seed=S.seed,
            version=1,
        ),
    script:
        f"{PACKAGE}/twohop/localizers/scripts/plant_facts.py"


rule summarise_plantings:
    input:
        plantings=expand(out(PLANTINGS), model=PLANTED_MODELS, shard=range(TWOHOP.locate.shards)),
    output:
        **tables_of("planted_facts"),
        figures=figures_of("planted_facts"),
    log:
        log_file("summarise_plantings"),
    benchmark:
        benchmark_file("summarise_plantings")
    conda:
        ENVIRONMENT
    params:
        settings=use(seed=S.seed, version=1),
    script:
        f"{PACKAGE}/twohop/localizers/scripts/summarise_plantings.py"
