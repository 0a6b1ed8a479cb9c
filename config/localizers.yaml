# Both comparisons of docs/localizers.md, at a size that one CPU core finishes. Give it a graph:
#   snakemake localizers planted_facts --configfile config/localizers.yaml --config graph=FILE
results: results/localizers
studies: [twohop]

dataset:
  size: 220
  popularity: {cut: chains, top: 1500}
  questions: {paraphrases: 4}

twohop:
  models: [HuggingFaceTB/SmolLM2-360M-Instruct]
  per_model:
    HuggingFaceTB/SmolLM2-360M-Instruct: {chains: 80}
  cohort: {size: null}
  localizers:
    planted: {models: [openai-community/gpt2]}
