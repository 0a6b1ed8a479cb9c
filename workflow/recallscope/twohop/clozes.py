"""Putting sentences to complete in the place of questions, for base models."""

import pandas as pd

from recallscope.job import Job

_ASKED = ("question", "blank_question", "direct_question")
_ENDS = tuple("?.!:\uff1f\u3002\uff01\uff1a\u061f;")


def is_cloze(text: str) -> bool:
    return not text.rstrip().endswith(_ENDS)


def job_clozes(job: Job) -> pd.DataFrame | None:
    return job.read("clozes") if job.paths("clozes") else None


def gets_clozes(chat: bool, setting: bool | None, clozes: pd.DataFrame | None) -> bool:
    """By default a base model does, unless it would lose the user's own questions or get only frames."""
    if setting is not None:
        return setting
    return not chat and clozes is not None and bool(clozes.cloze.notna().all() and clozes.idiomatic.any())


def as_clozes(rows: pd.DataFrame, clozes: pd.DataFrame | None) -> pd.DataFrame:
    """A table of chains or of questions, reworded. Paraphrases that have no cloze left are dropped."""
    known = {} if clozes is None else dict(clozes.dropna()[["question", "cloze"]].to_numpy())
    reworded = rows.assign(
        **{name: rows[name].map(known).fillna(rows[name]) for name in _ASKED if name in rows}
    )
    return reworded[reworded.question != ""]


def as_answered(chains: pd.DataFrame, knowledge: pd.DataFrame, clozes: pd.DataFrame | None) -> pd.DataFrame:
    """The chains in the form in which the facts were put to the one model that `knowledge` is of."""
    if clozes is None or knowledge.question.isin(clozes.question).all():
        return chains
    return as_clozes(chains, clozes)
