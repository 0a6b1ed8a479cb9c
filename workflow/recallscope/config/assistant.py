"""The assistant LLM."""

from recallscope.config.base import Section


class AssistantSettings(Section):
    """The assistant LLM."""

    def model_names(self) -> list[str]:
        return []
