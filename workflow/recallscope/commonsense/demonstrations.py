"""The worked examples that come before every question."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from recallscope.bundle import prompts
from recallscope.commonsense.data.tables import YES_NO, are_yes_no
from recallscope.commonsense.items import Item
from recallscope.commonsense.own_files import choice, dataset_of
from recallscope.job import Job
from recallscope.reading.columns import Columns
from recallscope.reading.rows import FileRow
from recallscope.reading.sources import only_table
from recallscope.reading.table import read_rows

_COLUMNS = Columns(
    {"dataset": [], "question": [], "options": ["choices"], "rationale": ["reasoning"], "answer": []}
)


def demonstrations_for(
    items: pd.DataFrame, file: str | None = None, datasets: Sequence[str] = ()
) -> list[Item]:
    """The examples for one data set's table of `ITEMS`: its rows in the user's file, or else ours.

    `datasets` are the names of all the study's data sets, which that file may use.
    """
    name, benchmark = items.iloc[0][["dataset", "benchmark"]]
    rows = read_rows(only_table(Path(file)), _COLUMNS) if file else []
    if rows := [row for row in rows if dataset_of(row, datasets or [name]) == name]:
        evaluated = set(items.loc[items["split"] == "dev", "question"].str.casefold())
        return [_own_example(row, evaluated) for row in rows]
    if benchmark == "custom":  # it gets those of the benchmark that it resembles
        benchmark = (
            "strategyqa" if all(tuple(each) == YES_NO for each in items["options"]) else "commonsenseqa"
        )
    examples = []
    for entry in prompts("commonsense")[benchmark]:
        options = tuple(entry.get("options", YES_NO))
        answer = options.index(entry["answer"])
        examples.append(Item("", entry["question"], options, answer, rationale=entry["rationale"]))
    return examples


def job_demonstrations(job: Job, items: pd.DataFrame) -> list[Item]:
    settings = job.setting("demonstrations")
    return demonstrations_for(items, settings.get("file"), settings.get("datasets", ()))


def job_wording(job: Job) -> dict[str, Any] | None:
    """The user's own instructions and labels, if any."""
    wording: dict[str, Any] | None = job.setting("demonstrations").get("wording")
    return wording


def _own_example(row: FileRow, evaluated: set[str]) -> Item:
    question, options, answer = row.required("question"), row.texts("options"), row.required("answer")
    if question.casefold() in evaluated:
        raise row.error("question", "is one of the evaluation items, whose answer it would give away")
    if are_yes_no(options):
        options, answer = YES_NO, {"true": "yes", "false": "no"}.get(answer.casefold(), answer)
    index = options.index(choice(row, "answer", options, answer))
    return Item("", question, options, index, rationale=row.required("rationale"))
