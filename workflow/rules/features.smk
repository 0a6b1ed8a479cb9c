"""Sparse autoencoder features."""

FEATURE_OUTPUTS = []
