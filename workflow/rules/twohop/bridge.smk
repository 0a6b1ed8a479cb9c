# Does the answer run through the bridge? This needs the filter, but no localization.


from recallscope.twohop.bridge import tables as bridge
from recallscope.twohop.data.tables import CHAINS
from recallscope.twohop.filter.tables import KNOWLEDGE, TOO_LONG
from recallscope.twohop.shortcuts.tables import CLASSES

PAIRED = ASKING | GRADING_FILES | by_name(bridge.BRIDGE_COHORT)
BRIDGE_MEASURED = (
    bridge.BRIDGE_REPLIES,
    bridge.BRIDGE_EFFECTS,
    bridge.BRIDGE_SCAN,
    bridge.BRIDGE_LENS,
    bridge.BRIDGE_CELLS,
)
OF_ANY_DECODER.extend([bridge.BRIDGE_COHORT, bridge.BRIDGE_STEPS, *BRIDGE_MEASURED, bridge.REWRITTEN])

# Raise the number when a subject's tokens are found otherwise. Unlike `version`, it keeps the saved replies.
ALIGNING = {"aligning_rule": 2}


rule choose_donors:
    input:
        **ASKING,
        **GRADING_FILES,
        **by_name(*bridge.RESERVE),
        chains=out(CHAINS),
        knowledge=lambda w: parts(KNOWLEDGE, w.model),
        too_long=lambda w: parts(TOO_LONG, w.model),
    output:
        **by_name(bridge.BRIDGE_COHORT, bridge.BRIDGE_STEPS, bridge.RESERVE_KNOWLEDGE),
    log:
        log_file("choose_donors/{model}"),
    benchmark:
        benchmark_file("choose_donors/{model}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(WORK.filter),
    params:
        settings=lambda w: use(
            **DIRECT,
            **ALIGNING,
            **GRADING,
            chains=TWOHOP.chains_asked(w.model),
            known_share=TWOHOP.filter.known_share,
            size=TWOHOP.bridge.size,
            seed=S.seed,
        ),
    script:
        f"{PACKAGE}/twohop/bridge/scripts/choose_donors.py"


rule measure_bridge:
    input:
        **PAIRED,
    output:
        **by_name(*BRIDGE_MEASURED),
    log:
        log_file("measure_bridge/{model}"),
    benchmark:
        benchmark_file("measure_bridge/{model}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(WORK.bridge),
    params:
        settings=use(
            **DIRECT,
            **ALIGNING,
            **GRADING,
            bridge=TWOHOP.bridge.model_dump(include={"bands", "scanned", "mapped"}),
            sentences=WORDING["before_names"],
            seed=S.seed,
        ),
    script:
        f"{PACKAGE}/twohop/bridge/scripts/measure_bridge.py"


rule rewrite_bridges:
    input:
        **PAIRED,
    output:
        **by_name(bridge.REWRITTEN),
    log:
        log_file("rewrite_bridges/{model}/{prompting}"),
    benchmark:
        benchmark_file("rewrite_bridges/{model}/{prompting}")
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        **model_resources(lambda w: WORK.rewrites(w.prompting)),
    params:
        settings=use(**PROMPTED | {"shards": 1}),
    script:
        f"{PACKAGE}/twohop/bridge/scripts/rewrite_bridges.py"


rule summarise_bridge:
    input:
        **{
            table.name: parts(table)
            for table in (bridge.BRIDGE_COHORT, bridge.BRIDGE_STEPS, *BRIDGE_MEASURED, bridge.REWRITTEN)
        },
    output:
        **tables_of("bridge"),
        figures=figures_of("bridge"),
    log:
        log_file("summarise_bridge"),
    benchmark:
        benchmark_file("summarise_bridge")
    conda:
        ENVIRONMENT
    params:
        settings=use(version=2, models=TWOHOP_MODELS, seed=S.seed),
    script:
        f"{PACKAGE}/twohop/bridge/scripts/summarise_bridge.py"


rule cross_bridge:
    input:
        **{table.name: parts(table) for table in (bridge.BRIDGE_COHORT, *BRIDGE_MEASURED[:2])},
        classes=out(CLASSES),
    output:
        **tables_of("bridge_shortcuts"),
        figures=figures_of("bridge_shortcuts"),
    log:
        log_file("cross_bridge"),
    benchmark:
        benchmark_file("cross_bridge")
    conda:
        ENVIRONMENT
    params:
        settings=use(
            version=2,
            models=NEURON_MODELS,
            position=TWOHOP.score.position,
            tau=TWOHOP.shortcuts.tau,
            seed=S.seed,
        ),
    script:
        f"{PACKAGE}/twohop/bridge/scripts/cross_bridge.py"
