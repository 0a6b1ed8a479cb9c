# What a run says when it ends.


from recallscope.commonsense import tables as measured
from recallscope.commonsense.data.tables import ITEMS
from recallscope.console import when_up_to_date
from recallscope.twohop.filter.tables import COHORT


def tell_results():
    from recallscope.methods.grading.corrections import warning_of_unmatched
    from recallscope.summary.closing import closing_finding, closing_words

    cohorts = parts(COHORT) if "twohop" in S.studies else []
    traced = studied(measured.TRACED)["traced"] if "commonsense" in S.studies else []
    readers = ["read_chains"] * bool(S.chains) + [
        "write_questions",
        *(f"items/{name}" for name in CS.datasets),
    ]
    print(closing_words(OUT, PAGE, cohorts, traced, list(map(log_file, readers))), file=sys.stderr)
    print(warning_of_unmatched(S.grading.corrections, OUT), end="", file=sys.stderr)
    items = expand(out(ITEMS), dataset=list(CS.datasets)) if traced else []
    print(closing_finding(OUT, items), end="", file=sys.stderr)


if IS_REAL_RUN:
    when_up_to_date(lambda: workflow.execution_settings.no_hooks or tell_results())


onsuccess:
    tell_results()


onerror:
    from recallscope.project import report_what_finished

    waiting = {job.name for job in workflow.dag.needrun_jobs()} - {
        job.name for job in workflow.scheduler.failed
    }
    if workflow.scheduler.failed and "write_report" in waiting and not is_partial():
        print(report_what_finished(workflow.main_snakefile, config, PAGE), file=sys.stderr)
