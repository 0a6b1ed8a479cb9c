# Your settings go here. docs/settings.md lists them all.
seed: 0

# For --profile slurm: the one place that names your cluster. docs/cluster.md explains each.
# cluster:
#   account: my-lab
#   partition: cpu
#   gpu_partition: gpu
#   gpu_type: a100
#   gpu_gb: 80

# Wikidata, which config/paper.yaml asks, requires an address to reach you at.
# dataset:
#   requests:
#     contact: you@example.org
