# The report page, and the tables as CSV, Markdown and LaTeX.

from recallscope.report.exports import FORMATS
from recallscope.report.layouts import possible_layouts

WITH_TWOHOP, WITH_COMMONSENSE = "twohop" in S.studies, "commonsense" in S.studies
STUDY_OUTPUTS = [
    *(TWOHOP_OUTPUTS if WITH_TWOHOP else []),
    *([*TRACE_OUTPUTS, *FEATURE_DEFAULT_OUTPUTS, *SSFT_OUTPUTS] if WITH_COMMONSENSE else []),
    *(AGREEMENT_OUTPUTS if WITH_COMMONSENSE else []),
    *CLAIM_OUTPUTS,
]
PAGE = f"{OUT}/report/index.html"


include: "functions/report.smk"


FINAL_TABLES = outputs_in("tables", ".parquet")
FINAL_NAMES = [Path(file).stem for file in FINAL_TABLES]
REPORTED_MODELS = [
    *(TWOHOP_MODELS if WITH_TWOHOP else []),
    *([*TRACED_MODELS, *TUNED_NAMES] if WITH_COMMONSENSE else []),
]


report: "../report/snakemake/workflow.rst"


rule export_tables:
    input:
        tables=FINAL_TABLES,
    output:
        long=export_files("tables", FINAL_NAMES, "Tables"),
        wide=export_files("tables/paper", possible_layouts(FINAL_NAMES), "Tables in the papers' layouts"),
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
        "../scripts/export_tables.py"


rule write_report:
    input:
        **(chain_files() if WITH_TWOHOP else {}),
        **(item_files() if WITH_COMMONSENSE else {}),
        tables=FINAL_TABLES,
        figures=outputs_in("figures", ".png"),
        pins=parts(MODEL_PIN, model=REPORTED_MODELS),
    output:
        page=report(PAGE, "../report/snakemake/page.rst", category="Report"),
    log:
        log_file("write_report"),
    benchmark:
        benchmark_file("write_report")
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1, shown=shown_settings(), not_run={"features": FEATURES_NOT_RUN}),
    script:
        "../scripts/write_report.py"


REPORT_OUTPUTS = [*STUDY_OUTPUTS, *rules.export_tables.output, *rules.write_report.output]


onsuccess:
    from recallscope.methods.grading.corrections import warning_of_unmatched
    from recallscope.report.cautions import closing_words

    cohorts = parts(raw.COHORT) if WITH_TWOHOP else []
    traced = studied(measured.TRACED)["traced"] if WITH_COMMONSENSE else []
    print(closing_words(OUT, PAGE, cohorts, traced), file=sys.stderr)
    print(warning_of_unmatched(S.grading.corrections, OUT), end="", file=sys.stderr)
