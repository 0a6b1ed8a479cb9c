"""Which option a file's answer means: by its letter, its text, or its number from 0 or from 1."""

import re
from collections.abc import Sequence
from string import ascii_lowercase

from recallscope.commonsense.data.item_files import FileItem
from recallscope.commonsense.data.tables import YES_NO
from recallscope.config.items import Benchmark

_YES_OR_NO = {
    **dict.fromkeys(["yes", "y", "true", "t", "1"], 0),
    **dict.fromkeys(["no", "n", "false", "f", "0"], 1),
}
_NUMBERED_FROM_ONE = ("winogrande", "socialiqa")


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
    elif (mark := digits[1] if digits else label) in item.marks:
        found = {"plain": item.marks.index(mark)}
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
