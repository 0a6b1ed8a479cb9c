"""The sample that a person labels: writing it, and reading it back."""

import re
from collections.abc import Mapping
from pathlib import Path

from recallscope.agreement.cases import Case
from recallscope.agreement.kinds import KINDS
from recallscope.commonsense.words import mentions
from recallscope.keys import digest
from recallscope.reading.columns import Columns
from recallscope.reading.rows import FileRow
from recallscope.reading.sources import only_table
from recallscope.reading.table import read_rows
from recallscope.report.exports import as_csv
from recallscope.report.sheets import Sheet

_HEADER = ("id", "kind", "task", "question", "reasoning", "details", "label")


def sample_csv(cases: Mapping[str, Case], count: int, seed: int) -> str:
    """`count` cases of each kind, with no sign of the assistant's label, the model or the condition."""
    shuffled = sorted(cases.values(), key=lambda case: digest(seed, "label sample", case.id))
    rows = [
        # Each row is one line, so that a message's row number is the spreadsheet's.
        [re.sub(r"[\r\n]+", " • ", cell) for cell in (case.id, name, kind.task, *case.shown, "")]
        for name, kind in KINDS.items()
        for case in [case for case in shuffled if case.kind == name][:count]
    ]
    # Without the byte order mark, Excel would not take the file for UTF-8.
    return "\ufeff" + as_csv(Sheet("", "", [("", name) for name in _HEADER], rows))


def read_labels(path: str | Path, cases: Mapping[str, Case]) -> dict[str, str | None]:
    """The label of each id in a filled sample; None where it was left empty."""
    labels: dict[str, str | None] = {}
    rows = read_rows(only_table(Path(path)), Columns(dict.fromkeys(_HEADER, ())))
    if not any(row.has("label") for row in rows):
        rows[0].required("label")
    for row in rows:
        name = row.required("id").casefold()
        if kind_of(name) not in KINDS:
            raise row.error("id", f"'{name}' is not an id of the exported sample")
        label = _label(row, name, cases.get(name))
        if label and labels.get(name) not in (None, label):
            raise row.error("label", f"an earlier row gives '{name}' the label '{labels[name]}'")
        labels[name] = label or labels.get(name)
    return labels


def kind_of(case_id: str) -> str:
    return case_id.rpartition("-")[0]


def _label(row: FileRow, case_id: str, case: Case | None) -> str | None:
    if (text := row.text("label")) is None:
        return None
    kind = KINDS[kind_of(case_id)]
    if kind.copied_from:
        if case and not mentions(getattr(case, kind.copied_from), text):
            raise row.error(
                "label", f"'{text}' is not in the row's {kind.copied_from}. Copy whole words from it"
            )
        return text
    if (label := kind.spellings.get(text.casefold().removesuffix(".0"))) is None:
        raise row.error("label", f"'{text}' is none of {', '.join(dict.fromkeys(kind.spellings.values()))}")
    return label
