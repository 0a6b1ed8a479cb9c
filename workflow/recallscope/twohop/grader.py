"""Grading the two-hop study's replies."""

from collections.abc import Sequence

import pandas as pd

from recallscope.config.grading import Grading
from recallscope.job import Job
from recallscope.twohop.matching import is_right


class Grader:
    def __init__(self, facts: pd.DataFrame, settings: Grading | None = None) -> None:
        self._facts, self._settings = facts, settings

    def is_right(self, question: str, reply: str, names: Sequence[str], bridge: Sequence[str] = ()) -> bool:
        return is_right(reply, names, bridge)


def job_grader(job: Job) -> Grader:
    return Grader(job.read("facts"), job.setting("grading", Grading))
