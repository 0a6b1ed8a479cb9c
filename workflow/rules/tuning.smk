"""Selective fine-tuning."""

SSFT_OUTPUTS = []
