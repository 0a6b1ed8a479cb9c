"""Sparse autoencoders: loading, training, measuring, and reading their latents (§3.3, A.10 to A.12)."""
