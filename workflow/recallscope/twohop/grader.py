"""Grading the two-hop study's replies: by the user's own grades first, then by the built-in rule."""

from collections.abc import Sequence

import pandas as pd

from recallscope.config.grading import Grading
from recallscope.job import Job
from recallscope.methods.grading.own import OwnGrades
from recallscope.methods.grading.rivals import Rivals
from recallscope.methods.grading.rule import gives_answer

_ASKED_IN = {
    "cohort": ("question", "chain_id"),
    "questions": ("question", "fact_id"),
    "neurons": ("baseline_question", "fact_id"),
}
"""The inputs that tell whose a question is, for corrections that give an id in its place."""


class Grader:
    """`facts` is the data set's whole table: its entities are the rivals of each answer."""

    def __init__(self, facts: pd.DataFrame, settings: Grading | None = None) -> None:
        self._rivals = Rivals(facts.subject, zip(facts.relation_id, facts.answers, strict=True))
        self._own = OwnGrades(settings)
        self.ids: dict[str, dict[str, str]] = {}
        """Each question's ids, by column."""

    def is_right(self, question: str, reply: str, names: Sequence[str], bridge: Sequence[str] = ()) -> bool:
        right = self._own.corrections.of(reply, {"question": question, **self.ids.get(question, {})})
        if right is None:
            right = self._own.by_function(reply, names, question)
        return gives_answer(reply, list(names), self._rivals, list(bridge)) if right is None else right


def job_grader(job: Job) -> Grader:
    grader = Grader(job.read("facts"), job.setting("grading", Grading))
    for name, (question, column) in _ASKED_IN.items():
        for text, value in job.read(name)[[question, column]].to_numpy() if job.paths(name) else ():
            grader.ids.setdefault(text, {})[column] = value
    for question, cloze in (
        job.read("clozes").dropna()[["question", "cloze"]].to_numpy() if job.paths("clozes") else ()
    ):
        grader.ids[cloze] = grader.ids.get(question, {}) | grader.ids.get(cloze, {})
    return grader
