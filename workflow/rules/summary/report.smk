# The report page, and the tables as CSV, Markdown and LaTeX.


from recallscope.commonsense import tables as measured
from recallscope.report.layouts import possible_layouts
from recallscope.tables.models import MODEL_PIN
from recallscope.twohop.filter.tables import COHORT

PAGE = f"{OUT}/report/index.html"
FINAL_TABLES = [*tables_of(*running(*S.studies)).values(), *rules.judge_claims.output]
FINAL_NAMES = [Path(file).stem for file in FINAL_TABLES]
LAYOUTS = {name: layout for each in EXPERIMENTS.values() for name, layout in each.layouts.items()}
REPORTED_MODELS = [
    *(TWOHOP_MODELS if WITH_TWOHOP else []),
    *([*TRACED_MODELS, *TUNED_NAMES] if WITH_COMMONSENSE else []),
]


report: "../../report/workflow.rst"


rule export_tables:
    input:
        tables=FINAL_TABLES,
        experiments=OWN_EXPERIMENTS,
    output:
        long=export_files("tables", FINAL_NAMES, "Tables"),
        wide=export_files(
            "tables/paper", possible_layouts(LAYOUTS, FINAL_NAMES), "Tables in the papers' layouts"
        ),
    log:
        log_file("export_tables"),
    benchmark:
        benchmark_file("export_tables")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1),
    script:
        f"{PACKAGE}/summary/scripts/export_tables.py"


rule write_report:
    input:
        **(chain_files() if WITH_TWOHOP else {}),
        **(item_files() if WITH_COMMONSENSE else {}),
        tables=FINAL_TABLES,
        experiments=OWN_EXPERIMENTS,
        captions=[each.caption(name) for each in OWN for name in each.figures],
        figures=[str(file) for file in figures_of(*running(*S.studies)) if file.endswith(".png")],
        pins=parts(MODEL_PIN, model=REPORTED_MODELS),
    output:
        page=report(PAGE, "../../report/page.rst", category="Report"),
    log:
        log_file("write_report"),
    benchmark:
        benchmark_file("write_report")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1, shown=shown_settings(), not_run=NOT_RUN),
    script:
        f"{PACKAGE}/summary/scripts/write_report.py"


onsuccess:
    from recallscope.methods.grading.corrections import warning_of_unmatched
    from recallscope.summary.cautions import closing_words

    cohorts = parts(COHORT) if WITH_TWOHOP else []
    traced = studied(measured.TRACED)["traced"] if WITH_COMMONSENSE else []
    print(closing_words(OUT, PAGE, cohorts, traced), file=sys.stderr)
    print(warning_of_unmatched(S.grading.corrections, OUT), end="", file=sys.stderr)
