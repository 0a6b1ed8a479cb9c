"""Checking the assistant's labels against your own."""

from pathlib import Path

from recallscope.config.assistant import AssistantSettings
from recallscope.config.base import Count, ExistingPath, Section
from recallscope.errors import RecallscopeError


class Agreement(Section):
    """Checking the assistant's labels against your own."""

    sample: Count = 50
    """Labels of each kind that the target `label_sample` exports. A larger number only adds to them."""
    file: ExistingPath | None = None
    """Your filled copy of that sample, in any table format. With it, the report has the table `agreement`."""

    def check_file(self, assistant: AssistantSettings, exported: str) -> None:
        if self.file and assistant.kind == "none":
            raise RecallscopeError(
                "agreement.file: there are no labels to compare with without assistant.kind."
            )
        if self.file and Path(self.file).resolve() == Path(exported).resolve():
            raise RecallscopeError(
                "agreement.file: the next export would replace this file. Name a copy of it."
            )
