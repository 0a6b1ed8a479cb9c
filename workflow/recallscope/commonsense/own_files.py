"""Anchors and counterfactuals from the user's own files."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from recallscope.commonsense.anchors import OwnPhrases
from recallscope.commonsense.edits import Swap
from recallscope.commonsense.tables import POSITIONS
from recallscope.config.models import model_label
from recallscope.errors import suggest
from recallscope.reading.columns import Columns
from recallscope.reading.rows import FileRow
from recallscope.reading.sources import only_table
from recallscope.reading.table import read_rows

_WHOSE = {"item_id": ["id", "qid", "item"], "dataset": [], "model": []}
_OCCURRENCES = ("concept_occurrence", "attribute_occurrence")
_ANCHORS = Columns(
    _WHOSE
    | {"concept": [], "attribute": ["predicted_attribute"], "general": ["general_attributes"]}
    | dict.fromkeys(_OCCURRENCES, ())
)
_EDITS = Columns(_WHOSE | {"position": [], "original": [], "replacement": []})


@dataclass(frozen=True)
class Audience:
    """The job that reads a file, which may hold rows for other models and data sets too."""

    model: str
    dataset: str
    item_ids: Collection[str]
    """All of the data set's."""
    models: Sequence[str]
    datasets: Sequence[str]


def choice(row: FileRow, column: str, choices: Sequence[str], given: str | None = None) -> str:
    """The choice that a cell names, in whatever case."""
    given = given or row.required(column)
    matches = [each for each in choices if each.casefold() == given.casefold()]
    if not matches:
        raise row.error(column, f"'{given}' is none of {', '.join(choices)}")
    return given if given in matches else matches[0]


def dataset_of(row: FileRow, datasets: Sequence[str]) -> str:
    """The column may be left out when the study has one data set."""
    return datasets[0] if len(datasets) == 1 and not row.has("dataset") else choice(row, "dataset", datasets)


def read_anchors(path: str, audience: Audience) -> dict[str, OwnPhrases]:
    own: dict[str, OwnPhrases] = {}
    for item_id, row in _own_rows(path, _ANCHORS, audience):
        if item_id in own:
            raise row.error("item_id", f"'{item_id}' has anchors in an earlier row too")
        own[item_id] = OwnPhrases(
            concept=row.required("concept"),
            attribute=row.required("attribute"),
            general=[part.strip() for text in row.texts("general") for part in text.split(",")],
            **{column: _occurrence(row, column) for column in _OCCURRENCES},
        )
    return own


def read_edits(path: str, audience: Audience) -> dict[tuple[str, str], list[Swap]]:
    """The swaps by item and position, in the file's order."""
    own = defaultdict(list)
    for item_id, row in _own_rows(path, _EDITS, audience):
        position = choice(row, "position", POSITIONS) if row.has("position") else "attribute"
        own[item_id, position].append(
            Swap(original=row.required("original"), replacement=row.required("replacement"))
        )
    return dict(own)


def _own_rows(path: str, columns: Columns, audience: Audience) -> Iterator[tuple[str, FileRow]]:
    for row in read_rows(only_table(Path(path)), columns):
        model = row.text("model")
        if model and choice(row, "model", audience.models, model_label(model)) != audience.model:
            continue
        if dataset_of(row, audience.datasets) == audience.dataset:
            if (item_id := row.required("item_id")) not in audience.item_ids:
                hint = suggest(item_id, audience.item_ids).rstrip("?")
                raise row.error("item_id", f"{audience.dataset} has no item '{item_id}'. {hint}".rstrip(". "))
            yield item_id, row


def _occurrence(row: FileRow, column: str) -> int | None:
    text = (row.text(column) or "").removesuffix(".0")
    if text and not (text.isdecimal() and int(text) > 0):
        raise row.error(column, f"should be 1 for the first, 2 for the second and so on, not '{text}'")
    return int(text) if text else None
