"""From a graph or a file to chains and questions."""

DATASET_OUTPUTS = []
