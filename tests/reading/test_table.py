import csv
import datetime
import gzip
import io
import json
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recallscope.errors import RecallscopeError
from recallscope.reading import sources, table
from recallscope.reading.columns import Columns
from recallscope.reading.rows import FileRow
from recallscope.reading.sources import only_table
from recallscope.reading.table import read_rows

COLUMNS = Columns({"name": [], "home_town": ["place"]})
HEADER = ["name", "home_town"]
ROWS = [["NA", "None"], ["007", "São Paulo"], ["1984", 'Mayfair, "London"; UK'], ["Amélie’s", "null"]]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows=(HEADER, *ROWS), **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


def workbook(*sheets, formats=None):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cell, number_format in (formats or {}).items():
        sheet[cell].number_format = number_format
    book.save(out)
    return out.getvalue()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    rows = read_rows(only_table(folder / name), COLUMNS)
    return [[row.required(column) for column in HEADER] for row in rows]


FORMS = {
    "clean.csv": delimited(),
    **{f"{code}.csv": delimited().encode(code) for code in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "semicolons.csv": "sep=;\r\n" + delimited(delimiter=";", lineterminator="\r\n"),
    "old-mac.csv": delimited(lineterminator="\r"),
    "tabs.txt": delimited(delimiter="\t", quoting=csv.QUOTE_ALL),
    "headers.csv": delimited([[" NAME ", "Home Town"], *ROWS]),
    "title.csv": '"My, list; of 2026\nname\n\n' + delimited(),
    "empty-rows.csv": delimited([[], HEADER, ["", " "], *ROWS, [], ["", ""]]),
    "index.csv": pd.DataFrame(RECORDS).to_csv(),
    "trailing.csv": delimited([HEADER, *([*row, ""] for row in ROWS)]),
    "joined.csv": delimited([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "decomposed.csv": delimited().replace("é", "e\u0301").replace("o P", "o\u00a0P"),
    "fenced.csv": f"```csv\n{delimited()}```\n",
    "packed.csv.gz": gzip.compress(delimited().encode()),
    "unpacked-by-a-browser.csv.gz": delimited(),
    "gzipped.csv": gzip.compress(delimited().encode()),
    "twice.zip": zipped({"x.csv.gz": gzip.compress(delimited().encode())}),
    "packed.zip": zipped({"a/x.csv": delimited(), "__MACOSX/a/._x.csv": "junk", "README.md": "words"}),
    "list.json": json.dumps(RECORDS).replace('"1984"', "1984"),
    "wrapped.json": json.dumps({"version": 2, "data": RECORDS}).encode("utf-16"),
    "keyed.json": json.dumps(dict(enumerate(RECORDS))),
    "pandas.json": pd.DataFrame(RECORDS).to_json(),
    "lines.json": "\n\n".join(map(json.dumps, RECORDS)),
    "table.parquet": pd.DataFrame(RECORDS).to_parquet(),
    "sheets.xlsx": workbook([["Notes"]], [["Title"], [], HEADER, *ROWS]),
    "numbers.xlsx": workbook(
        [HEADER, ROWS[0], [7, ROWS[1][1]], [1984.0, ROWS[2][1]], ROWS[3]], formats={"A3": "000"}
    ),
    "misnamed.csv": workbook([HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_rows(tmp_path, name):
    assert read(tmp_path, name, FORMS[name]) == ROWS


def test_plain_tsv_keeps_its_quotation_marks(tmp_path):
    assert read(tmp_path, "a.tsv", 'name\tplace\n"Al" Smith\tRome\n') == [['"Al" Smith', "Rome"]]


WORDS = st.text("abcNA0179éüß,;|\"'{}[]#", min_size=1, max_size=8)


@given(st.lists(st.lists(WORDS, min_size=2, max_size=2), min_size=1), st.sampled_from(",;\t"))
def test_what_csv_writes_is_read_back(tmp_path_factory, rows, delimiter):
    content = delimited([HEADER, *rows], delimiter=delimiter)
    assert read(tmp_path_factory.getbasetemp(), "written.csv", content) == rows


@given(
    st.lists(
        st.lists(st.sampled_from(["ÉÉ", "a", "€5", "Åland", "½", "Amélie’s"]), min_size=2, max_size=2),
        min_size=1,
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]),
)
def test_short_text_is_never_taken_for_another_encoding(tmp_path_factory, rows, encoding):
    content = delimited([HEADER, *rows]).encode(encoding)
    assert read(tmp_path_factory.getbasetemp(), "short.csv", content) == rows


BAD = {
    "comma.csv": ("name,place\nA,B\n\nC,Mayfair, London\n", "row 4: there are more cells"),
    "shifted.csv": ("name,place,note\nA,B,\nC,Mayfair, London,\n", "row 3: there are more cells"),
    "quote.csv": ('name,place\nA,"B\nC,D\n', "row 2: a quoted cell"),
    "gap.csv": ('Title\nname,place\n"A\nB",C\nD,\n', "row 5, column 'home_town': is empty"),
    "misspelt.csv": ("name,home twon\nA,B\n", "no column 'home_town'. Is it 'home twon'"),
    "twice.csv": ("name,place,home_town\nA,B,C\n", "row 2, column 'home_town': is given a second time"),
    "twice.json": ('[{"name": "A", "name": "B", "place": "C"}]', "column 'name': is given twice"),
    "mixed.csv": (delimited().encode() + "Zoë,Köln\n".encode("cp1252"), "Save it as UTF-8"),
    "control.csv": ("name,place\n\x1b[32mA,B\n", "row 2, column 'name': holds a character"),
    "cut.jsonl": ('{"name": "A", "place": "B"}\n{"name": "C', "row 2, column 10: not valid JSON"),
    "nested.json": ('[{"name": ["A"], "place": "B"}]', "record 1, column 'name': should be one piece"),
    "date.xlsx": (workbook([HEADER, [datetime.date(2001, 9, 11), "B"]]), "row 2, column 'name': .* a date"),
    "percent.xlsx": (workbook([HEADER, [0.5, "B"]], formats={"A2": "0%"}), "shown as '0%'"),
    "error.xlsx": (workbook([HEADER, ["#REF!", "B"]]), "spreadsheet error"),
    "two.xlsx": (workbook([HEADER, *ROWS], [HEADER, *ROWS]), "could each be meant"),
    "cut.xlsx": (FORMS["sheets.xlsx"][:500], "not a readable xlsx"),
    "old.xls": (b"\xd0\xcf\x11\xe0 and so on", "save this spreadsheet as xlsx"),
    "cut.parquet": (FORMS["table.parquet"][:200], "not a readable Parquet"),
    "cut.csv.gz": (FORMS["packed.csv.gz"][:40], "cannot be read"),
    "damaged.csv.gz": (FORMS["packed.csv.gz"][:10] + b"\xff" * 40, "cannot be read"),
    "cut.zip": (FORMS["packed.zip"][:100], "cannot be read"),
    "two.zip": (zipped({"a.csv": "", "b.csv": ""}), "holds: a.csv, b.csv"),
    "pointer.json": ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    "header.csv": ("name,place\n", "has no rows"),
    "empty.csv": ("", "has no rows"),
}


@pytest.mark.parametrize("name", BAD)
def test_what_is_ambiguous_or_broken_is_named(tmp_path, name):
    content, message = BAD[name]
    with pytest.raises(RecallscopeError, match=f"{name}.*{message}"):
        read(tmp_path, name, content)


LONG = [HEADER, *[["a" * 50, "b" * 50]] * 500]
LARGE = {
    "a.csv": delimited(LONG),
    "a.csv.gz": gzip.compress(delimited(LONG).encode()),
    "a.zip": zipped({"a.csv": delimited(LONG)}),
    "a.xlsx": workbook(LONG),
    "a.parquet": pd.DataFrame(LONG[1:], columns=HEADER).to_parquet(),
}


@pytest.mark.parametrize("name", LARGE)
def test_the_size_limit_counts_unpacked_bytes(tmp_path, name, monkeypatch):
    monkeypatch.setattr(sources, "MAX_BYTES", 30_000)
    with pytest.raises(RecallscopeError, match=r"limit of 0\.03 MB"):
        read(tmp_path, name, LARGE[name])


def test_too_many_rows_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(table, "MAX_ROWS", 3)
    with pytest.raises(RecallscopeError, match="limit of 3 rows"):
        read(tmp_path, "a.csv", delimited())


@pytest.mark.parametrize(
    "cell", [["a, b", "7"], "a, b | 7", "a, b; 7", "a, b\n7\n", '["a, b", 7]', "['a, b', '7']"], ids=repr
)
def test_lists_are_read_however_they_are_written(cell):
    assert FileRow("here", {"names": cell}).texts("names") == ("a, b", "7")


def test_a_list_without_commas_is_not_joined_into_one_name():
    with pytest.raises(RecallscopeError, match="not a well-formed list"):
        FileRow("here", {"names": "['a' 'b']"}).texts("names")
