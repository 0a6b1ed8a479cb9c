"""Study 2: tracing commonsense reasoning."""

from recallscope.config.base import Section


class Commonsense(Section):
    """Study 2: tracing commonsense reasoning."""

    def model_names(self) -> list[str]:
        return []
