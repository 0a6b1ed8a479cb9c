"""Tables whose header has to be found: delimited text and workbooks."""

import csv
import logging
import re
import warnings
import zipfile
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import closing
from io import BytesIO, StringIO
from itertools import islice
from typing import Any

from recallscope.errors import RecallscopeError
from recallscope.reading.columns import Columns
from recallscope.reading.rows import FileRow, Unusable, is_empty
from recallscope.reading.sources import UNPACKING_ERRORS, Source, check_size

log = logging.getLogger(__name__)

Line = tuple[int, Sequence[Any]]
_HEADER_WITHIN = 50  # rows that are not empty
_DELIMITERS = ",\t;|"
_QUOTED = re.compile(r'"[^"]*"?')
_RETYPE = "Format the column as text and type it again"


def delimited_rows(source: Source, text: str, columns: Columns) -> Iterator[FileRow]:
    top = list(islice(filter(str.strip, StringIO(text, newline=None)), _HEADER_WITHIN))
    delimiter = max(
        _DELIMITERS, key=lambda each: max((columns.among(line.split(each)) for line in top), default=0)
    )
    start = max(top, key=lambda line: columns.among(line.split(delimiter)), default="")
    lines = StringIO(text, newline=None).readlines()
    # What stands above the header is free text, in which a quotation mark need not be closed.
    skipped = lines.index(start) if columns.among(start.split(delimiter)) > 1 else 0
    try:
        parsed = _parse(source, lines, skipped, delimiter, quoted=True)
    except RecallscopeError:
        if delimiter != "\t":
            raise
        parsed = _parse(source, lines, skipped, delimiter, quoted=False)  # as plain TSV is written
    if len(parsed) > 1 and not text.endswith(("\n", "\r")) and len(parsed[-1][1]) < len(parsed[-2][1]):
        log.warning(
            "%s, row %d: the file ends within this row, after '%s'. Check that it was not cut short.",
            source,
            parsed[-1][0],
            parsed[-1][1][-1][-40:],
        )
    numbered = enumerate(lines, 1) if delimiter == "," and ", " not in _QUOTED.sub("", start) else ()
    spaced = {number for number, line in numbered if re.search(r", +[^\s,]", _QUOTED.sub("", line))}
    return _below_header(str(source), parsed, columns, spaced)


def workbook_rows(source: Source, data: bytes, columns: Columns) -> Iterator[FileRow]:
    import openpyxl

    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            check_size(source, sum(entry.file_size for entry in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True)
            with closing(book):
                sheets = {s.title: _sheet_lines(s) for s in book.worksheets if s.sheet_state == "visible"}
    except (*UNPACKING_ERRORS, KeyError, ValueError, SyntaxError) as error:
        raise RecallscopeError(f"{source} is not a readable xlsx workbook: {error}.") from None
    scores = {title: _header(lines, columns)[1] for title, lines in sheets.items()}
    best = [title for title, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]] > 1:
        raise RecallscopeError(f"{source}: the sheets {' and '.join(best)} could each be meant. Keep one.")
    return _below_header(f"{source}, sheet '{best[0]}'", sheets[best[0]], columns) if best else iter(())


def _parse(source: Source, lines: list[str], skipped: int, delimiter: str, quoted: bool) -> list[Line]:
    reader = csv.reader(
        (line.rstrip(" \n") + "\n" for line in lines[skipped:]),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    parsed: list[Line] = []
    number = skipped + 1
    try:
        for cells in reader:
            parsed.append((number, cells))
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        raise RecallscopeError(
            f"{source}, row {number}: a quoted cell does not end where it should ({error}). "
            'Put the whole cell in quotation marks, and write those inside it as "".'
        ) from None
    return [line for line in parsed if not all(map(is_empty, line[1]))]


def _sheet_lines(sheet: Any) -> list[Line]:
    sheet.reset_dimensions()  # some programs write wrong ones, and rows would be lost
    lines = ((number, [_value(cell) for cell in cells]) for number, cells in enumerate(sheet.rows, 1))
    filled = [line for line in lines if not all(map(is_empty, line[1]))]
    width = max((len(cells) for _, cells in filled), default=0)
    return [(number, cells + [None] * (width - len(cells))) for number, cells in filled]


def _value(cell: Any) -> Any:
    if cell.value is None or isinstance(cell.value, bool):
        return cell.value
    if cell.data_type == "e":
        return Unusable(f"holds the spreadsheet error {cell.value}")
    if isinstance(cell.value, str):
        return cell.value
    if cell.is_date:
        return Unusable(f"the spreadsheet has turned it into a date or time ({cell.value}). {_RETYPE}")
    if re.fullmatch("0+", cell.number_format) and cell.value == int(cell.value):
        return str(int(cell.value)).zfill(len(cell.number_format))
    if cell.number_format not in ("General", "@"):
        return Unusable(f"is the number {cell.value}, but is shown as '{cell.number_format}'. {_RETYPE}")
    return cell.value


def _header(lines: Iterable[Line], columns: Columns) -> tuple[int, int]:
    """The index of the line that names the most known columns, and how many it names."""
    scores = [columns.among(cells) for _, cells in islice(lines, _HEADER_WITHIN)] or [0]
    return scores.index(max(scores)), max(scores)


def _below_header(
    name: str, lines: list[Line], columns: Columns, spaced: Container[int] = ()
) -> Iterator[FileRow]:
    if not lines:
        return
    index, _ = _header(lines, columns)
    header, body = lines[index][1], lines[index + 1 :]
    named = max(position for position, cell in enumerate(header, 1) if not is_empty(cell))
    # Rows may all end in a delimiter. One that alone has a cell more was split in the wrong place.
    width = max(len(header), min((len(cells) for _, cells in body), default=0))
    for number, cells in body:
        if cells == header:  # files that were joined
            continue
        if len(cells) > width or not all(map(is_empty, cells[named:])):
            raise RecallscopeError(
                f"{name}, row {number}: there are more cells than the {named} of the header. "
                "Name every column, and put a cell that holds the delimiter in quotation marks."
            )
        padded = [*cells, *[None] * (named - len(cells))]
        given = zip(header[:named], padded, strict=False)
        yield FileRow.of(
            f"{name}, row {number}", given, columns, number=number, split_at_space=number in spaced
        )
