# The papers' findings, judged on whichever studies run.

from recallscope.report.claims.gather import input_name, tables_of
from recallscope.tables.claims import CLAIM_TESTS, CLAIMS

CONFLICT_TABLES = raw.CONTEXT_ANSWERS, raw.CONTEXT_SCORES
TWOHOP_EVIDENCE = {
    input_name(table): parts(table, prompting=CONFLICT_PROMPTINGS if table in CONFLICT_TABLES else None)
    for table in tables_of("twohop")
}
# Only those that the settings make.
COMMONSENSE_EVIDENCE = {
    input_name(table): out(table)
    for table in tables_of("commonsense")
    if out(table) in map(str, [*TRACE_OUTPUTS, *FEATURE_DEFAULT_OUTPUTS, *SSFT_OUTPUTS])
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
        settings=use(**DESIGN, interventions=TWOHOP.interventions, tau=TWOHOP.shortcuts.tau, table_version=2),
    script:
        "../scripts/judge_claims.py"


CLAIM_OUTPUTS = list(rules.judge_claims.output)
