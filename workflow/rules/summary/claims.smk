# The papers' findings, judged on whichever studies run.


from recallscope.tables.claims import CLAIM_TESTS, CLAIMS


rule judge_claims:
    input:
        tables=claim_files,
        experiments=OWN_EXPERIMENTS,
    output:
        claims=out(CLAIMS),
        tests=out(CLAIM_TESTS),
    log:
        log_file("judge_claims"),
    benchmark:
        benchmark_file("judge_claims")
    localrule: True  # only the first process knows the targets, which decide its inputs
    conda:
        ENVIRONMENT
    params:
        settings=use(**DESIGN | {"version": 14}, interventions=TWOHOP.interventions, tau=TWOHOP.shortcuts.tau),
    script:
        f"{PACKAGE}/summary/scripts/judge_claims.py"
