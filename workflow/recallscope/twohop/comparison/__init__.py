"""Paired differences between models, and the overlap of their neurons."""
