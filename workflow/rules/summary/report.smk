# The report page.


report: "../../report/workflow.rst"


rule write_report:
    input:
        unpack(page_files),
        experiments=OWN_EXPERIMENTS,
        captions=[each.caption(name) for each in OWN for name in each.figures],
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
        settings=lambda w: use(
            version=4,
            shown=shown_settings(),
            not_run=NOT_RUN,
            cannot_apply=LEFT_OUT,
            unfinished=unfinished(),
        ),
    script:
        f"{PACKAGE}/summary/scripts/write_report.py"
