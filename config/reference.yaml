# The two-hop study on real facts, at a size that a CPU finishes in some hours. Give it a graph:
#   snakemake --configfile config/reference.yaml --config graph=FILE
results: results/reference
studies: [twohop]

dataset:
  size: 600
  popularity: {cut: chains, top: 4000}

twohop:
  models: [HuggingFaceTB/SmolLM2-360M-Instruct, HuggingFaceTB/SmolLM2-1.7B-Instruct]
  cohort: {shared: false, size: 120}
