# Commonsense items, from a benchmark's release, the hub or the user's files.


from recallscope.commonsense.data.item_sources import input_files
from recallscope.commonsense.data.tables import ITEM_ROWS, ITEMS


rule items:
    input:
        files=lambda w: input_files(S.commonsense.datasets[w.dataset]),
    output:
        table=out(ITEMS),
        item_rows=out(ITEM_ROWS),
    log:
        log_file("items/{dataset}"),
    benchmark:
        benchmark_file("items/{dataset}")
    wildcard_constraints:
        dataset=r"[\w-]+",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=lambda w: use(version=1, dataset=S.commonsense.datasets[w.dataset], seed=S.seed),
    script:
        f"{PACKAGE}/commonsense/data/scripts/items.py"
