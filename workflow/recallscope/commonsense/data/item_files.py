"""Items from one file, in any benchmark's layout or a user's own."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase

from recallscope.commonsense.data.tables import YES_NO
from recallscope.config.items import Benchmark
from recallscope.errors import RecallscopeError
from recallscope.reading.rows import Columns, FileRow
from recallscope.reading.sources import Source, decode
from recallscope.reading.table import read_rows

_LETTERS = ascii_lowercase[:10]
_OPTION_COLUMNS = {
    f"option{number}": [
        letter,
        *(f"{word}{mark}" for word in ("option", "choice", "answer") for mark in (letter, number)),
    ]
    for number, letter in enumerate(_LETTERS, 1)
}
_COLUMNS = Columns(
    {
        "id": ["qid", "item_id", "question_id"],
        "split": [],
        "context": [],
        "question": ["sentence", "stem"],
        "options": ["choices"],
        "answer": ["answerKey", "label", "correct", "correct_answer"],
        "answer_index": [],
        "concept": ["term", "question_concept"],
        "description": [],
        "facts": [],
        "rationale": ["explanation"],
        "author": [],
    }
    | _OPTION_COLUMNS
)
_RATIONALE_COLUMNS = Columns({"id": ["qid", "item_id", "question_id"], "rationale": ["explanation"]})
_YES_OR_NO = dict.fromkeys(["yes", "y", "true", "t", "1"], 0) | dict.fromkeys(
    ["no", "n", "false", "f", "0"], 1
)
_NUMBERED_FROM_ONE = ("winogrande", "socialiqa")


@dataclass(frozen=True)
class FileItem:
    row: FileRow
    question: str
    options: tuple[str, ...]
    """Empty for a yes/no item."""
    label: str | None
    """The answer as the file writes it."""
    concept: str | None


def read_items(source: Source, benchmark: Benchmark) -> list[FileItem]:
    """Answers come from the file itself, or from the `-labels.lst` file beside it."""
    items = [_item(_unnested(row), benchmark) for row in read_rows(source, _COLUMNS)]
    if (labels := source.beside(labels_name(source.name.name))) is None:
        return items
    lines = decode(labels, labels.read()).split()
    if len(lines) != len(items):
        raise RecallscopeError(f"{labels} has {len(lines)} labels, but {source} has {len(items)} items.")
    for item, line in zip(items, lines, strict=True):
        if item.label not in (None, line):
            raise item.row.error("answer", f"is '{item.label}', but {labels} says '{line}'")
    return [replace(item, label=line) for item, line in zip(items, lines, strict=True)]


def labels_name(file_name: str) -> str:
    return f"{file_name.removesuffix('.gz').rsplit('.', 1)[0]}-labels.lst"


def read_rationales(source: Source) -> dict[str, str]:
    rationales = {}
    for row in read_rows(source, _RATIONALE_COLUMNS):
        if isinstance(given := row.cells.get("rationale"), dict):  # CoS-E
            text = row.as_text("rationale", given.get("open-ended"))
        else:
            text = row.text("rationale") if "rationale" in row.cells else row.required("rationale")
        if text:
            rationales[row.required("id")] = text
    return rationales


def answer_indices(items: Sequence[FileItem], benchmark: Benchmark) -> list[int]:
    """Each item's right option. One reading of the labels must fit them all, and no rival may differ."""
    readings = [_readings(item, benchmark) for item in items]
    names = dict.fromkeys(name for reading in readings for name in reading)
    open_items = [reading for reading in readings if "plain" not in reading]
    best = max(names, key=lambda name: sum(name in reading for reading in open_items), default="plain")
    fitting = [name for name in names if all(name in reading for reading in open_items)]
    for item, reading in zip(items, readings, strict=True):
        if "plain" in reading:
            continue
        if best not in reading:
            expected = best if reading else "one of the options" if item.options else "yes or no"
            hint = "" if item.options else ". For multiple choice, add the columns option1, option2 and so on"
            raise item.row.error("answer", f"'{item.label}' is not {expected}{hint}")
        if rival := next((name for name in fitting if reading[name] != reading[best]), None):
            raise item.row.error(
                "answer",
                f"'{item.label}' could be {best} or {rival}. Give the answers as letters, "
                "or counted from 0 in a column named 'answer_index'",
            )
    return [reading.get("plain", reading.get(best, 0)) for reading in readings]


def _readings(item: FileItem, benchmark: Benchmark) -> dict[str, int]:
    """The options that a label could mean, by way of reading it. `plain` needs no other rows to settle it."""
    label = (item.label or item.row.required("answer")).casefold()
    digits = re.fullmatch(r"([0-9]{1,3})(?:\.0)?", label)
    number = int(digits[1]) if digits else -1
    options = [option.casefold() for option in item.options or YES_NO]
    if item.row.has("answer_index"):
        found = {"plain": number}
    elif not item.options:
        found = {"plain": _YES_OR_NO.get(digits[1] if digits else label.rstrip("."), -1)}
    elif benchmark in _NUMBERED_FROM_ONE and digits:
        found = {"plain": number - 1}
    else:
        letter = re.fullmatch(r"\(?([a-z])[.)]?", label)
        found = {
            "an option's letter": ascii_lowercase.index(letter[1]) if letter else -1,
            "an option's text": options.index(label) if label in options else -1,
            "an option's number from 1": number - 1,
            "an option's number from 0": number,
        }
    return {name: index for name, index in found.items() if 0 <= index < len(options)}


def _unnested(row: FileRow) -> FileRow:
    """CommonsenseQA's release keeps the stem, the concept and the choices inside `question`."""
    inner = row.cells.get("question")
    if not isinstance(inner, dict):
        return row
    outer = [(column, value) for column, value in row.cells.items() if column != "question"]
    return FileRow.of(row.place, [*outer, *inner.items()], _COLUMNS)


def _item(row: FileRow, benchmark: Benchmark) -> FileItem:
    question, context, options = row.required("question"), row.text("context"), _options(row)
    label = row.text("answer_index") or row.text("answer")
    _check_no_option_is_missed(row, numbered_yes_no=not options and label in ("0", "1"))
    if benchmark == "winogrande" and "_" not in question:
        raise row.error("sentence", "has no _ for the options to fill")
    if not options and benchmark not in ("strategyqa", "custom"):
        raise row.error("options", f"is missing, and {benchmark} items are multiple choice")
    if options and benchmark == "strategyqa" and tuple(map(str.casefold, options)) != YES_NO:
        raise row.error("options", "strategyqa items are yes/no; set 'benchmark: custom'")
    concept = row.text("concept") or (_person(question, context) if benchmark == "socialiqa" else None)
    return FileItem(row, f"{context} {question}" if context else question, options, label, concept)


def _check_no_option_is_missed(row: FileRow, numbered_yes_no: bool) -> None:
    """Options under unknown names would shift the answers, or make 0 and 1 read as no and yes."""
    for header in row.unknown:
        looks_like_option = re.fullmatch(r"(option|choice)[\W_]*(\d+|[a-z])|answer[\W_]*\d+", header, re.I)
        numbered = header.endswith("1") and {f"{header[:-1]}0", f"{header[:-1]}2"} & set(row.unknown)
        if looks_like_option or (numbered and numbered_yes_no):
            raise row.error(header, "name the options option1 to option10, or list them in 'options'")


def _options(row: FileRow) -> tuple[str, ...]:
    given = row.cells.get("options")
    if isinstance(given, dict) and "text" in given:  # CommonsenseQA on the hub
        entries, marks = given["text"], given.get("label")
    elif isinstance(given, dict):
        entries, marks = list(given.values()), list(given)
    elif (entries := row.parts("options")) and all(isinstance(entry, dict) for entry in entries):
        entries, marks = [each.get("text") for each in entries], [each.get("label") for each in entries]
    else:
        entries, marks = entries or [row.cells.get(column) for column in _OPTION_COLUMNS], None
    if not isinstance(entries, list):
        raise row.error("options", "should be a list")
    if marks and all(marks):  # the answer refers to these marks, whatever their order in the file
        order = [str(mark).casefold() for mark in marks]
        if len(order) != len(entries) or sorted(order) != list(ascii_lowercase[: len(order)]):
            raise row.error("options", "should be marked A, B, C and so on")
        entries = [entries[order.index(mark)] for mark in sorted(order)]
    options = [row.as_text("options", entry) for entry in entries]
    while options and options[-1] is None:
        options.pop()
    if None in options:
        raise row.error(f"option{options.index(None) + 1}", "is empty, but a later option is not")
    if len(options) == 1:
        raise row.error("options", "holds only one option. Part them with |")
    return tuple(filter(None, options))


def _person(question: str, context: str | None) -> str | None:
    """The first name in the question that the context has too."""
    names = re.findall(r"(?<!^)\b[A-Z][a-z]+", question)
    return next((name for name in names if re.search(rf"\b{name}\b", context or "")), None)
