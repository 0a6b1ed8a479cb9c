# recallscope: does a language model recall what it knows while it reasons?

from snakemake.utils import min_version

min_version("9.27")


include: "workflow/rules/common.smk"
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
include: "workflow/rules/claims.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        REPORT_OUTPUTS,


rule report:
    input:
        REPORT_OUTPUTS,


rule dataset:
    input:
        DATASET_OUTPUTS,


rule filter:
    input:
        rules.summarise_filter.output,


rule locate:
    input:
        rules.summarise_neurons.output,


rule scores:
    input:
        rules.summarise_scores.output,


rule interventions:
    input:
        rules.summarise_interventions.output,


rule shortcuts:
    input:
        rules.classify_shortcuts.output,


rule conflicts:
    input:
        rules.summarise_conflicts.output,


rule twohop:
    input:
        TWOHOP_OUTPUTS,


rule trace:
    input:
        TRACE_OUTPUTS,


rule features:
    input:
        FEATURE_OUTPUTS,


rule ssft:
    input:
        SSFT_OUTPUTS,


rule commonsense:
    input:
        TRACE_OUTPUTS,
        FEATURE_DEFAULT_OUTPUTS,
        SSFT_OUTPUTS,


rule claims:
    input:
        CLAIM_OUTPUTS,
