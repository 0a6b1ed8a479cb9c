# Both comparisons of docs/localizers.md, at a size that one CPU core finishes. Give it a graph:
#   snakemake localizers planted_facts --configfile config/localizers.yaml --config graph=FILE
results: results/localizers
studies: [twohop]

dataset:
  size: 360  # those that are not put to the model still serve as rivals
  popularity: {cut: chains, top: 1500}
  questions: {paraphrases: 3}

twohop:
  models: [HuggingFaceTB/SmolLM2-360M-Instruct]
  per_model:
    HuggingFaceTB/SmolLM2-360M-Instruct: {chains: 82}
  cohort: {size: null}
  # The paper's sum does not converge in this model's first layer. Without it, all choose from the same neurons.
  locate: {skip_layers: [0]}
  localizers:
    sizes: [20, 80]
    matched_sizes: [80]
    planted: {models: [openai-community/gpt2], facts: 17}
