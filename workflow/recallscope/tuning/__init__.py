"""Selective fine-tuning and its baselines."""
