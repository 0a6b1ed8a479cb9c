# The two-hop study on real facts, at a size that two CPU cores finish. Give it a graph:
#   snakemake --max-threads 1 --configfile config/reference.yaml --config graph=FILE
results: results/reference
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
  # Without zero_shot: most of the 360M's reasoning then runs into the token limit, and a higher one is too slow.
  promptings: [no_cot, few_shot]
  prompts: {answer_tokens: 32}  # a model whose neurons are suppressed gives long answers
  per_model:
    HuggingFaceTB/SmolLM2-135M-Instruct: {bridge_only: true, promptings: [no_cot]}
    HuggingFaceTB/SmolLM2-1.7B-Instruct: {bridge_only: true, promptings: [no_cot], chains: 100}
  cohort: {shared: false, size: 100, spread: bridges}
  bridge: {mapped: 0.06}
  interventions: {draws: 1, doses: [], unrelated_facts: 1}
