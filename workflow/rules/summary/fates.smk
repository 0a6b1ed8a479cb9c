# What became of every chain and item.


from recallscope.tables.fates import FATES


rule account_for_rows:
    input:
        unpack(fate_files),
    output:
        fates=out(FATES),
    log:
        log_file("account_for_rows"),
    benchmark:
        benchmark_file("account_for_rows")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=lambda w: use(
            version=1, seed=S.seed, candidates=CS.candidate_count() if "item_rows" in fate_files(w) else None
        ),
    script:
        f"{PACKAGE}/summary/scripts/account_for_rows.py"
