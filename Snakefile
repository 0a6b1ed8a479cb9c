# recallscope: does a language model recall what it knows while it reasons?

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/twohop/common.smk"
include: "workflow/rules/twohop/dataset.smk"
include: "workflow/rules/twohop/filter.smk"
include: "workflow/rules/twohop/bridge.smk"
include: "workflow/rules/twohop/calibration.smk"
include: "workflow/rules/twohop/locate.smk"
include: "workflow/rules/twohop/scores.smk"
include: "workflow/rules/twohop/interventions.smk"
include: "workflow/rules/twohop/shortcuts.smk"
include: "workflow/rules/twohop/conflicts.smk"
include: "workflow/rules/twohop/breakdown.smk"
include: "workflow/rules/twohop/localizers.smk"
include: "workflow/rules/twohop/by_localizer.smk"
include: "workflow/rules/twohop/comparison.smk"
include: "workflow/rules/commonsense/common.smk"
include: "workflow/rules/commonsense/items.smk"
include: "workflow/rules/commonsense/trace.smk"
include: "workflow/rules/commonsense/features.smk"
include: "workflow/rules/commonsense/tuning.smk"
include: "workflow/rules/commonsense/tuned_features.smk"
include: "workflow/rules/commonsense/agreement.smk"
include: "workflow/rules/summary/common.smk"
include: "workflow/rules/summary/claims.smk"
include: "workflow/rules/summary/fates.smk"
include: "workflow/rules/summary/exports.smk"
include: "workflow/rules/summary/report.smk"
include: "workflow/rules/summary/closing.smk"


SUMMARY = [*rules.export_tables.output, *rules.export_fates.output, *rules.write_report.output]
REPORT_OUTPUTS = [*outputs_of(*running(*S.studies)), *SUMMARY]


rule all:
    default_target: True
    input:
        REPORT_OUTPUTS,


# Each experiment's name is a target too.
TARGETS = {
    "twohop": [*outputs_of(*running("twohop")), *SUMMARY],
    "trace": outputs_of("stages", "lens", "heads"),
    "commonsense": [*outputs_of(*running("commonsense")), *SUMMARY],
    "label_sample": rules.export_labels.output,
    "claims": [*rules.judge_claims.output, *rules.export_tables.output],
    "report": REPORT_OUTPUTS,
    "partial_report": lambda wildcards: [*outputs_of(*covered()), *SUMMARY],
}
if not TRACED_MODELS:
    TARGETS["trace"] = TARGETS["commonsense"] = refusal(CANNOT_APPLY["lens"])
    if not running(*S.studies):
        sys.exit(CANNOT_APPLY["lens"])

for target in EXPERIMENTS:
    if target in TARGETS or workflow.is_rule(target):
        sys.exit(f"There is a rule or target named '{target}' already. Give your experiment another name.")
    TARGETS[target] = refusal(CANNOT_APPLY.get(target)) or outputs_of(target)
TARGETS["filter"] += [*rules.account_for_rows.output, *rules.export_fates.output]

for target, files in TARGETS.items():

    rule:
        name:
            target
        input:
            files,


include: "workflow/rules/own.smk"
