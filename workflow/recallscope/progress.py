"""Progress as log lines, which read as well in a Slurm log as on a terminal."""

import logging
import time
from collections.abc import Mapping

log = logging.getLogger(__name__)
CLOCK = "%H:%M:%S"
_SECONDS_BETWEEN_LINES = 20


def job_title(rule: str, wildcards: Mapping[str, str]) -> str:
    """Such as `ask_facts (gpt2, shard 0)`."""
    words = [
        value if name == "model" else f"{name.replace('_', ' ')} {value}" for name, value in wildcards.items()
    ]
    return f"{rule} ({', '.join(words)})" if words else rule


class Progress:
    def __init__(self, what: str, total: int, saved: int = 0) -> None:
        self._what, self._total, self._saved, self._done = what, total, saved, saved
        self._start = self._last = time.monotonic()
        if saved:
            log.info("%s: %d of %d were already saved", what, saved, total)

    def advance(self, count: int = 1) -> None:
        self._done += count
        now = time.monotonic()
        if self._done >= self._total:
            log.info("%s: %d computed in %.0f s", self._what, self._done - self._saved, now - self._start)
        elif now - self._last > _SECONDS_BETWEEN_LINES:
            self._last = now
            left = (now - self._start) / (self._done - self._saved) * (self._total - self._done)
            log.info("%s: %d of %d, about %.0f s left", self._what, self._done, self._total, left)
