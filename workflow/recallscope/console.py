"""Snakemake's console, cut to a line for each job. Its log file in `.snakemake/log` keeps everything."""

import logging
import time
from collections.abc import Callable
from typing import Any

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.logging import LogEvent, get_event, logger

from recallscope.progress import CLOCK, job_title

_HIDDEN_EVENTS = {
    LogEvent.WORKFLOW_STARTED,
    LogEvent.RESOURCES_INFO,
    LogEvent.GROUP_INFO,
    LogEvent.JOB_INFO,
    LogEvent.JOB_STARTED,
    LogEvent.JOB_FINISHED,
}
_HIDDEN_LINES = ("Select jobs to execute", "Using shell", "Conda environments: ignored", "Touching output")


def shorten_console() -> None:
    """`--quiet rules` would not do: it also hides a failed job's log, and empties the log file."""
    for handler in logger.handlers:
        if handler.name == "DefaultStreamHandler":
            brief = _Brief(handler.formatter)
            handler.filters.insert(0, brief)  # ahead of --quiet's filter, since it must see every job
            handler.setFormatter(brief)


def when_up_to_date(action: Callable[[], object]) -> None:
    """Snakemake calls no hook, not even `onsuccess`, in a run that has nothing to do."""
    logger.addHandler(_UpToDate(action))


class _Brief(logging.Formatter):
    """A filter and a formatter in one: the records that it hides name the jobs that it then counts."""

    def __init__(self, full: logging.Formatter) -> None:
        super().__init__()
        self._full = full
        self._titles: dict[int, str] = {}
        self._just_finished: list[str] = []

    def filter(self, record: Any) -> bool:
        event = get_event(record)
        if event == LogEvent.JOB_INFO:
            self._titles[record.jobid] = job_title(record.rule_name, record.wildcards)
        elif event == LogEvent.JOB_FINISHED:
            self._just_finished.append(self._titles.get(record.job_id, f"job {record.job_id}"))
        return event not in _HIDDEN_EVENTS and not str(record.msg).startswith(_HIDDEN_LINES)

    def format(self, record: Any) -> str:
        event = get_event(record)
        if event == LogEvent.RUN_INFO and hasattr(record, "stats"):
            return f"Jobs to run: {record.stats['total']}. With --verbose, each shows its files and reason."
        if event == LogEvent.PROGRESS:
            finished, self._just_finished = self._just_finished, []
            return f"{time.strftime(CLOCK)} [{record.done}/{record.total}] finished {', '.join(finished)}"
        if event == LogEvent.JOB_ERROR:  # a copy, since the log file gets the same record
            title = self._titles.get(record.jobid, record.rule_name)
            record = logging.makeLogRecord(vars(record) | {"rule_name": title, "input": [], "output": []})
        return self._full.format(record)


class _UpToDate(logging.Handler):
    def __init__(self, action: Callable[[], object]) -> None:
        super().__init__()
        self._action = action

    def emit(self, record: logging.LogRecord) -> None:
        if record.msg == NOTHING_TO_BE_DONE_MSG:
            self._action()
