"""Selective fine-tuning."""

from recallscope.config.base import Section


class Tuning(Section):
    """Selective fine-tuning."""

    def model_names(self) -> list[str]:
        return []
