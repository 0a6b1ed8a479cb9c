# The two-hop tests on small models whose mechanism is known. Nothing is downloaded, and no GPU is needed.


from recallscope.twohop.calibration.tables import TESTBEDS

CALIBRATED = {
    "locate": {"method", "steps", "answer_prefix", "keep_unconverged", "floor"},
    "selection": {"threshold", "sharing"},
    "placebos": {"nulls"},
    "score": True,
    "interventions": {"factor", "span"},
    "shortcuts": {"tau"},
    "bridge": {"bands", "scanned"},
}

if not TWOHOP.calibration.testbeds:
    NOT_RUN["calibrate"] = "The setting twohop.calibration.testbeds is empty."


rule run_testbed:
    output:
        **by_name(TESTBEDS),
    log:
        log_file("run_testbed/{testbed}"),
    benchmark:
        benchmark_file("run_testbed/{testbed}")
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1, twohop=TWOHOP.model_dump(include=CALIBRATED), seed=S.seed),
    script:
        f"{PACKAGE}/twohop/calibration/scripts/run_testbed.py"


rule summarise_calibration:
    input:
        obstacle=refusal(NOT_RUN.get("calibrate")),
        testbeds=expand(out(TESTBEDS), testbed=TWOHOP.calibration.testbeds),
    output:
        **tables_of("calibrate"),
        figures=figures_of("calibrate"),
    log:
        log_file("summarise_calibration"),
    benchmark:
        benchmark_file("summarise_calibration")
    conda:
        ENVIRONMENT
    params:
        settings=use(version=1, seed=S.seed),
    script:
        f"{PACKAGE}/twohop/calibration/scripts/summarise_calibration.py"
