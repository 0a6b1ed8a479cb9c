"""Tables as CSV, Markdown and LaTeX. Whatever a model or a user wrote stays text in all three."""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from math import isnan
from pathlib import Path
from typing import Any

from recallscope.report.sheets import Sheet, Stat, printed
from recallscope.tables.files import write_text

_STAT_PARTS = {"value": "", "low": " (low)", "high": " (high)", "n": " (n)"}
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
# An underscore inside a word starts no emphasis.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    # Bare, these would be read as arguments of the line break before them.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{"`": r"\textasciigrave{}", "'": r"\textquotesingle{}", '"': r"\textquotedbl{}"},
    **{"−": "$-$", "–": r"\textendash{}", "—": r"\textemdash{}", "…": r"\dots{}"},
    **{"≥": r"$\geq$", "≤": r"$\leq$", "→": r"$\to$", "‘": "`", "’": "'", "“": "``", "”": "''"},
    **{"Δ": r"$\Delta$", "α": r"$\alpha$", "β": r"$\beta$", "τ": r"$\tau$", "ω": r"$\omega$"},
}
_NOT_IN_T1 = "ĦħĸĿŀŉŦŧſ"
_LONGEST_FLOAT = 40  # rows; a longer table must break across pages


def as_csv(sheet: Sheet) -> str:
    """Numbers keep every digit, and a `Stat` becomes four columns of numbers."""
    split = sheet.holding(Stat)
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(
        _csv_cell(name + suffix)
        for name, is_stat in zip(sheet.names, split, strict=True)
        for suffix in (_STAT_PARTS.values() if is_stat else [""])
    )
    rows = (_with_parts(row, split) for row in sheet.rows) if any(split) else sheet.rows
    writer.writerows(map(_csv_cell, row) for row in rows)
    return text.getvalue()


def _with_parts(row: Sequence[Any], split: Sequence[bool]) -> Iterator[Any]:
    for cell, is_stat in zip(row, split, strict=True):
        yield from (getattr(cell, key, None) for key in _STAT_PARTS) if is_stat else [cell]


def _csv_cell(cell: Any) -> Any:
    if isinstance(cell, list):
        return json.dumps(cell, ensure_ascii=False)
    if isinstance(cell, float):
        return None if isnan(cell) else float(cell)
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def as_markdown(sheet: Sheet) -> str:
    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = [f"**{markdown_text(sheet.title)}.** {markdown_text(sheet.note)}", ""]
    lines += [line(map(markdown_text, sheet.names)), line("--:" if n else "---" for n in sheet.numeric)]
    lines += [
        line(printed(cell) if isinstance(cell, Stat) else markdown_text(printed(cell)) for cell in row)
        for row in sheet.rows
    ]
    return "\n".join(lines) + "\n"


@lru_cache(maxsize=2**14)
def markdown_text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _on_one_line(text))


def as_latex(sheet: Sheet) -> str:
    """A `tabular`, or a `longtable`, to `\\input`. The title and the note are left as a comment."""
    environment = "longtable" if len(sheet.rows) > _LONGEST_FLOAT else "tabular"
    packages = "booktabs,longtable" if environment == "longtable" else "booktabs"
    lines = [
        f"% {latex_text(sheet.title)}. {latex_text(sheet.note)}",
        rf"% Needs \usepackage[T1]{{fontenc}} and \usepackage{{{packages}}}.",
        rf"\begin{{{environment}}}{{{''.join('r' if numeric else 'l' for numeric in sheet.numeric)}}}",
        r"\toprule",
        *_latex_groups(sheet),
        _latex_row(latex_text(name) for _, name in sheet.columns),
        r"\midrule" + (r"\endhead" if environment == "longtable" else ""),
        *(_latex_row(map(_latex_cell, row)) for row in sheet.rows),
        r"\bottomrule",
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def _latex_row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _latex_groups(sheet: Sheet) -> list[str]:
    cells, rules, done = [], "", 0
    for group, span in sheet.groups:
        cells.append(rf"\multicolumn{{{span}}}{{c}}{{{latex_text(group)}}}")
        rules += rf"\cmidrule(lr){{{done + 1}-{done + span}}}" if group else ""
        done += span
    return [_latex_row(cells), rules] if cells else []


def _latex_cell(cell: Any) -> str:
    if not isinstance(cell, Stat):
        return latex_text(printed(cell))
    notes = "".join(rf"\\[-0.5ex]{{\tiny {latex_text(note)}}}" for note in cell.notes)
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{latex_text(str(cell))}{notes}\end{{tabular}}"


@lru_cache(maxsize=2**14)
def latex_text(text: str) -> str:
    """Text that pdfLaTeX sets as it is written. A character that it has no glyph for shows its code."""
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", _on_one_line(text))))
    return re.sub(r"([-,])(?=\1)", r"\1{}", escaped)  # doubled, they would be ligatures


@lru_cache(maxsize=2**14)
def _latex_character(character: str) -> str:
    if character in _LATEX:
        return _LATEX[character]
    known = " " <= character <= "~" or ("¡" <= character <= "ž" and character not in _NOT_IN_T1)
    return character if known else f"{{[}}U+{ord(character):04X}{{]}}"


def _on_one_line(text: str) -> str:
    """Line breaks and other control characters are spelt out, as `\\n`."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda found: ascii(found[0])[1:-1], text)


FORMATS = {".csv": as_csv, ".md": as_markdown, ".tex": as_latex}


def export(paths: Iterable[str], sheets: Mapping[str, Sheet]) -> None:
    """Writes each path with the sheet that its stem names, in the format of its suffix."""
    for path in map(Path, paths):
        write_text(path, FORMATS[path.suffix](sheets[path.stem]))
