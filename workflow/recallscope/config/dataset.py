"""How the two-hop data set is built."""

from recallscope.config.base import Section


class Dataset(Section):
    """How the two-hop data set is built."""
