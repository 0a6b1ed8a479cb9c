# snakemake --profile slurm
# The account, partitions and GPU type are settings: see `cluster` in config/config.yaml.
executor: slurm
jobs: 100  # in the queue at once
local-cores: 4  # on the submit host, for downloads and small tables
retries: 3  # each asks for more memory and time, and goes on from the saved work
keep-going: true
rerun-incomplete: true
latency-wait: 60
slurm-requeue: true  # after pre-emption or a node's failure

# For jobs that load no model. The others work theirs out from the model's size and their work.
default-resources:
  mem_mb: (4000 + 40 * input.size_mb) * attempt
  runtime: 30 * attempt
