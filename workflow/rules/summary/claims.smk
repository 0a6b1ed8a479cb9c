# The papers' findings, judged on whichever studies run.


from recallscope.tables.claims import CLAIM_TESTS, CLAIMS


rule judge_claims:
    input:
        **claim_files(),
        experiments=OWN_EXPERIMENTS,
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
        f"{PACKAGE}/summary/scripts/judge_claims.py"
