# One 7B model on the demo's chains and items: try a cluster with this before paper.yaml.
# It needs no key, and no network but the Hugging Face hub.
#
#   snakemake --profile slurm --configfile config/pilot.yaml
results: results/pilot

runtime:
  dtype: bfloat16

twohop:
  models: [mistralai/Mistral-7B-Instruct-v0.2]
  prompts: {answer_tokens: 24, reasoning_tokens: 256}
  locate: {method: exact, shards: 2}

commonsense:
  models: [mistralai/Mistral-7B-Instruct-v0.2]
  rationale_tokens: 128
  traced: 8

tuning:
  heads: 32
  mlps: 2
