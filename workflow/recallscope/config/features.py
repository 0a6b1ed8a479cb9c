"""Sparse autoencoder features."""

from recallscope.config.base import Section


class Features(Section):
    """Sparse autoencoder features."""
