# The demo. Edit this file, or pass --configfile with only what differs. docs/settings.md lists every setting.
results: results
seed: 0

dataset:
  size: 30  # chains sampled from the demo graph; `graph:` names another, `chains:` your own questions
  # requests: {contact: you@example.org}  # Wikidata requires it

twohop:
  models: [HuggingFaceTB/SmolLM2-360M-Instruct]
  cohort:
    size: 10  # chains followed past the knowledge filter, of your own file too; null takes all

commonsense:
  models: [HuggingFaceTB/SmolLM2-135M-Instruct]

# For --profile slurm:
# cluster:
#   account: my-lab
#   partition: cpu
#   gpu_partition: gpu
#   gpu_type: a100
