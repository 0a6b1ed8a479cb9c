# Our additions to paper.yaml: more seeds, baselines for tuning, and controls under chain of thought.
#
#   snakemake --profile slurm --configfile config/paper.yaml config/paper_extras.yaml
#
# Cost: about 770 GPU hours for both files, by the doctor's estimate. What paper.yaml has finished is kept.
twohop:
  placebos: {nulls: 4, passwords: 40}
  interventions: {doses: [1.5, 3, 4, 8], control_promptings: [no_cot, zero_shot, few_shot], unrelated_facts: 5}

tuning:
  methods: [ssft, sft, lora, random, bottom]
  seeds: 3
