"""Items from one file, in any benchmark's layout or a user's own."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from string import ascii_lowercase

from recallscope.commonsense.data.tables import are_yes_no
from recallscope.config.items import Benchmark
from recallscope.errors import RecallscopeError
from recallscope.reading.columns import Columns, key
from recallscope.reading.rows import FileRow
from recallscope.reading.sources import Source, decode
from recallscope.reading.table import check_mapping, is_list, read_rows, warn_of_unused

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
        "context": ["passage", "premise"],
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
    | _OPTION_COLUMNS,
    needed="question, answer, and for multiple choice options, or option1, option2 and so on",
    setting="commonsense.datasets.NAME.columns",
)
_RATIONALE_COLUMNS = Columns({"id": ["qid", "item_id", "question_id"], "rationale": ["explanation"]})
_TELLING = "option|choice|candidate|distractor|ending|context|paragraph|story|question"
# The words by which COPA and its like say what is asked of a premise.
_ASKED_OF_PREMISE = {"cause": "What was the cause?", "effect": "What happened as a result?"}
_OPEN_QUESTION = re.compile(r"(who|whom|whose|what|which|why|how)\b[^,]*\?", re.IGNORECASE)
_YES_NO_QUESTION = re.compile(
    r"(am|is|are|was|were|do|does|did|has|have|had|can|[cw]ould|should|will)\b", re.I
)


@dataclass(frozen=True)
class FileItem:
    row: FileRow
    question: str
    options: tuple[str, ...]
    """Empty for a yes/no item."""
    label: str | None
    """The answer as the file writes it."""
    concept: str | None
    marks: tuple[str, ...] = ()
    """What the row itself calls each option, in lower case."""
    source: str = ""
    """Its file's name."""


def read_items(
    source: Source, benchmark: Benchmark, columns: Mapping[str, str | None] | None = None
) -> list[FileItem]:
    """Answers come from the file itself, or from the `-labels.lst` file beside it."""
    rows = read_rows(source, _COLUMNS.mapped(columns or {}))
    unnested = list(map(_unnested, rows))
    check_mapping(source, [*rows, *unnested])
    items = [_item(row, benchmark, source.name.name) for row in unnested]
    if labels := source.beside(labels_name(source.name.name)):
        items = _labelled(items, source, labels)
    for item in items:
        _check_no_option_is_missed(item)
    if benchmark == "custom":
        warn_of_unused(source, unnested, _TELLING)
    return items


def _labelled(items: list[FileItem], source: Source, labels: Source) -> list[FileItem]:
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


def _unnested(row: FileRow) -> FileRow:
    """CommonsenseQA's release keeps the stem, the concept and the choices inside `question`."""
    inner = row.cells.get("question")
    if not isinstance(inner, dict):
        return row
    outer = [(header, cell) for header, cell in row.given if row.columns.of(header) != "question"]
    return FileRow.of(row.place, [*outer, *inner.items()], row.columns, number=row.number)


def _item(row: FileRow, benchmark: Benchmark, source: str) -> FileItem:
    question, context = row.required("question"), row.text("context")
    if context:
        question = _ASKED_OF_PREMISE.get(key(question), question)
    row.as_question("question", question)
    label: str | None
    if scored := _scored_options(row):
        (options, label), marks = scored, tuple(ascii_lowercase[: len(scored[0])])
    else:
        (options, marks), label = _options(row), row.text("answer_index") or row.text("answer")
    if benchmark == "winogrande" and "_" not in question:
        raise row.error("sentence", "has no _ for the options to fill")
    if not options and benchmark not in ("strategyqa", "custom"):
        raise row.error("options", f"is missing, and {benchmark} items are multiple choice")
    if benchmark == "strategyqa" and not are_yes_no(options):
        raise row.error("options", "strategyqa items are yes/no; set 'benchmark: custom'")
    concept = row.text("concept") or (_person(question, context) if benchmark == "socialiqa" else None)
    return FileItem(
        row, f"{context} {question}" if context else question, options, label, concept, marks, source
    )


def _check_no_option_is_missed(item: FileItem) -> None:
    """Options under unknown names would shift the answers, or make 0 and 1 read as no and yes."""
    row, setting = item.row, item.row.columns.setting
    numbered_yes_no = not item.options and item.label in ("0", "1", "0.0", "1.0")
    doubtful = numbered_yes_no and not _YES_NO_QUESTION.match(row.required("question"))
    for header in row.unknown:
        looks_like_option = re.fullmatch(r"(option|choice)[\W_]*(\d+|[a-z])|answer[\W_]*\d+", header, re.I)
        numbered = header.endswith("1") and {f"{header[:-1]}0", f"{header[:-1]}2"} & set(row.unknown)
        lettered = header[-1:] in ("a", "A") and header[:-1] + chr(ord(header[-1]) + 1) in row.unknown
        listed = is_list(row.unused.get(header))
        if looks_like_option or (numbered and numbered_yes_no) or (doubtful and (listed or lettered)):
            raise row.error(
                header,
                f"seems to hold options. In the setting {setting}, map a list of them to 'options', single "
                "ones to option1 to option10, and anything else to null",
            )
    if numbered_yes_no and _OPEN_QUESTION.fullmatch(row.required("question")):
        raise row.error("options", f"is missing, and this is no yes/no question. See the setting {setting}")


def _scored_options(row: FileRow) -> tuple[tuple[str, ...], str] | None:
    """Options that each come with a score, as in BIG-bench, and the letter of the one that scores 1."""
    for column in ("options", "answer"):
        given = row.cells.get(column)
        if not isinstance(given, dict) or (column == "options" and row.has("answer")):
            continue
        scores = {
            row.as_text(column, option): str(score) for option, score in given.items() if score is not None
        }
        if set(scores.values()) <= {"0", "1", "0.0", "1.0"}:
            right = [
                letter
                for letter, score in zip(ascii_lowercase, scores.values(), strict=False)
                if float(score)
            ]
            if len(right) != 1 or None in scores:
                raise row.error(column, "should give exactly one option the score 1")
            return tuple(filter(None, scores)), right[0]
    return None


def _options(row: FileRow) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """With their marks, if the row gives any."""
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
    order = (
        [str(mark).casefold() for mark in marks] if marks and None not in marks and "" not in marks else []
    )
    in_turn = sorted(order, key=lambda mark: (len(mark), mark))
    if order:  # the answer refers to these marks, whatever their order in the file
        series = ascii_lowercase, map(str, range(1, 99)), map(str, range(99))
        if len(order) != len(entries) or all(in_turn != list(each)[: len(order)] for each in series):
            raise row.error("options", "should be marked A, B, C or 1, 2, 3 and so on")
        entries = [entries[order.index(mark)] for mark in in_turn]
    options = [row.as_text("options", entry) for entry in entries]
    while options and options[-1] is None:
        options.pop()
    if None in options:
        raise row.error(f"option{options.index(None) + 1}", "is empty, but a later option is not")
    if len(options) == 1:
        raise row.error("options", "holds only one option. Part them with |")
    return tuple(filter(None, options)), tuple(in_turn)


def _person(question: str, context: str | None) -> str | None:
    """The first name in the question that the context has too."""
    names = re.findall(r"(?<!^)\b[A-Z][a-z]+", question)
    return next((name for name in names if re.search(rf"\b{name}\b", context or "")), None)
