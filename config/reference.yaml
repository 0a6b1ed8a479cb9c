# The two-hop study on real facts, at a size that two CPU cores finish. Give it a graph:
#   snakemake --configfile config/reference.yaml --config graph=FILE
results: results/reference
studies: [twohop]

dataset:
  size: 220
  popularity: {cut: chains, top: 1500}
  questions: {paraphrases: 4}

twohop:
  models: [HuggingFaceTB/SmolLM2-360M-Instruct, HuggingFaceTB/SmolLM2-1.7B-Instruct]
  per_model:
    HuggingFaceTB/SmolLM2-1.7B-Instruct: {chains: 72, promptings: [no_cot]}
  cohort: {shared: false, size: 120}
  interventions: {draws: 1, doses: [], unrelated_facts: 1}
