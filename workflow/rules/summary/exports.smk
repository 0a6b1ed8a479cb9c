# The tables as CSV, Markdown and LaTeX. Each experiment's have a rule, so that its target can make them.


from recallscope.tables.claims import CLAIM_TESTS, CLAIMS
from recallscope.tables.fates import FATES

# By each rule's name: the tables that it exports, the wide layouts that it arranges, and whether a user's.
EXPORTS = {
    "export_tables": (by_name(CLAIMS, CLAIM_TESTS), {}, False),
    "export_fates": (by_name(FATES), {}, False),
}
for each in EXPERIMENTS.values():
    # A layout that needs another experiment's table must not make this one's target run that experiment.
    spanning = {name: layout for name, layout in each.layouts.items() if name not in layouts_of(each.name)}
    EXPORTS[f"export_{each.name}_tables"] = (tables_of(each.name), layouts_of(each.name), each in OWN)
    EXPORTS[f"export_{each.name}_layouts"] = ({}, spanning, each in OWN)


for export_rule, (exported, arranged, is_own) in EXPORTS.items():
    if exported or arranged:

        rule:
            name:
                export_rule
            input:
                tables=list(exported.values()),
                arranged=[
                    f"{OUT}/tables/{name}.parquet" for each in arranged.values() for name in each.sources
                ],
                experiments=OWN_EXPERIMENTS if is_own else [],
            output:
                long=export_files("tables", exported),
                wide=export_files("tables/paper", arranged),
            log:
                log_file(export_rule),
            benchmark:
                benchmark_file(export_rule)
            localrule: True
            conda:
                ENVIRONMENT
            params:
                settings=use(version=1),
            script:
                f"{PACKAGE}/summary/scripts/export_tables.py"
