# The bridge study on real facts, at a size that two CPU cores finish. Give it a graph:
#   snakemake bridge calibrate --configfile config/bridge.yaml --config graph=FILE
results: results/bridge
studies: [twohop]

dataset:
  size: 360
  popularity: {cut: chains, top: 1500}
  questions: {paraphrases: 4}

twohop:
  models:
    - HuggingFaceTB/SmolLM2-135M-Instruct
    - HuggingFaceTB/SmolLM2-360M-Instruct
    - HuggingFaceTB/SmolLM2-1.7B-Instruct
  promptings: [no_cot, few_shot]
  per_model:
    HuggingFaceTB/SmolLM2-135M-Instruct: {promptings: [no_cot]}
    HuggingFaceTB/SmolLM2-1.7B-Instruct: {chains: 100, promptings: [no_cot]}
  cohort: {shared: false}
  bridge: {mapped: 0.06}
