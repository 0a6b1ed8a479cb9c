# The papers' findings, judged on whichever studies run.

from recallscope.tables.claims import CLAIM_TESTS, CLAIMS

TWOHOP_EVIDENCE = {
    "pins": parts(MODEL_PIN),
    "cohort": parts(raw.COHORT),
    "sets": parts(raw.NEURON_SETS),
    "answers": parts(raw.ANSWERS),
    "scores": parts(raw.SCORES),
    "baselines": parts(raw.BASELINES),
    "edited": parts(raw.EDITED),
    "classes": out(raw.CLASSES),
    "context_scores": parts(raw.CONTEXT_SCORES, prompting=CONFLICT_PROMPTINGS),
}
COMMONSENSE_EVIDENCE = {
    name: [
        path
        for path in map(str, [*TRACE_OUTPUTS, *FEATURE_DEFAULT_OUTPUTS, *SSFT_OUTPUTS])
        if path.endswith(f"tables/{table}.parquet")
    ]
    for name, table in {
        "stages": "stages",
        "failures": "failures",
        "differences": "ssft_differences",
        "precision": "feature_precision",
        "tuned_precision": "tuned_feature_precision",
    }.items()
}


rule judge_claims:
    input:
        **(TWOHOP_EVIDENCE if "twohop" in S.studies else {}),
        **(COMMONSENSE_EVIDENCE if "commonsense" in S.studies else {}),
    output:
        claims=out(CLAIMS),
        tests=out(CLAIM_TESTS),
    log:
        log_file("judge_claims"),
    benchmark:
        benchmark_file("judge_claims")
    conda:
        ENVIRONMENT
    params:
        settings=use(**DESIGN, interventions=TWOHOP.interventions, tau=TWOHOP.shortcuts.tau),
    script:
        "../scripts/judge_claims.py"


CLAIM_OUTPUTS = list(rules.judge_claims.output)
