"""A run's result in a few sentences. The console prints it too, without the page's libraries."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Opening:
    asked: Sequence[str] = ()
    found: Sequence[tuple[str, str]] = ()
    """Each result in a few words, and then its numbers."""
    trust: Sequence[str] = ()
    figures: Sequence[str] = ()
    """The first of these that the run has drawn stands beside them."""

    @property
    def parts(self) -> dict[str, Sequence[str]]:
        found = [" ".join(each) for each in self.found]
        return {"What was asked": self.asked, "What was found": found, "How far to trust it": self.trust}
