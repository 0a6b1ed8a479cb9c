# The tables as CSV, Markdown and LaTeX. Each experiment's have a rule, so that its target can make them.


from recallscope.tables.claims import CLAIM_TESTS, CLAIMS
from recallscope.tables.fates import FATES

# Each rule's name, with the tables that it exports and the wide layouts that it arranges.
EXPORTS = {"export_tables": (by_name(CLAIMS, CLAIM_TESTS), {}), "export_fates": (by_name(FATES), {})}
for each in EXPERIMENTS.values():
    EXPORTS[f"export_{each.name}_tables"] = (tables_of(each.name), layouts_of(each.name))
    if spanning := {
        name: layout for name, layout in each.layouts.items() if name not in layouts_of(each.name)
    }:
        EXPORTS[f"export_{each.name}_layouts"] = ({}, spanning)


for export_rule, (exported, arranged) in EXPORTS.items():
    if exported or arranged:

        rule:
            name:
                export_rule
            input:
                tables=list(exported.values()),
                arranged=[
                    f"{OUT}/tables/{name}.parquet" for each in arranged.values() for name in each.sources
                ],
                experiments=OWN_EXPERIMENTS if any(exported == tables_of(each.name) for each in OWN) else [],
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
