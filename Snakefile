# recallscope: does a language model recall what it knows while it reasons?

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
include: "workflow/rules/grading.smk"
include: "workflow/rules/models.smk"
include: "workflow/rules/assistant.smk"
include: "workflow/rules/dataset.smk"
include: "workflow/rules/twohop.smk"
include: "workflow/rules/twohop_tables.smk"
include: "workflow/rules/items.smk"
include: "workflow/rules/commonsense.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/tuning.smk"
include: "workflow/rules/tuned_features.smk"
include: "workflow/rules/agreement.smk"
include: "workflow/rules/claims.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        REPORT_OUTPUTS,


TARGETS = {
    "dataset": DATASET_OUTPUTS,
    "filter": rules.summarise_filter.output,
    "locate": rules.summarise_neurons.output,
    "scores": rules.summarise_scores.output,
    "interventions": rules.summarise_interventions.output,
    "shortcuts": rules.classify_shortcuts.output,
    "conflicts": rules.summarise_conflicts.output,
    "twohop": TWOHOP_OUTPUTS,
    "trace": TRACE_OUTPUTS,
    "features": FEATURE_OUTPUTS,
    "ssft": SSFT_OUTPUTS,
    "commonsense": [*TRACE_OUTPUTS, *FEATURE_DEFAULT_OUTPUTS, *SSFT_OUTPUTS],
    "label_sample": LABEL_SAMPLE_OUTPUTS,
    "claims": CLAIM_OUTPUTS,
    "report": REPORT_OUTPUTS,
}

for target, files in TARGETS.items():

    rule:
        name:
            target
        input:
            files,
