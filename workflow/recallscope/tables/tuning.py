"""The files of selective fine-tuning."""

RUN_FOLDER = "tuning/{model}/{trained_on}/{method}-{seed}"
DELTA = f"{RUN_FOLDER}/delta.safetensors"
"""What one run changed; `model.delta.apply_delta` reads it."""
MERGED = f"{RUN_FOLDER}/merged"
"""The tuned model as a folder that `from_pretrained` loads."""
