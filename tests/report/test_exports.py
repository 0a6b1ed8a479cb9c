import csv
import io
import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from recallscope.commonsense.tracing.tables import HEADS
from recallscope.report.exports import as_csv, as_latex, as_markdown, export, latex_text
from recallscope.report.layouts import wide_sheets
from recallscope.report.sheets import Sheet, Stat, long_sheet, printed
from recallscope.tables.catalogue import declared
from tests.report.sample import HOSTILE, LAYOUTS, final_tables, frame

MODELS = ["one", "=two_2", "three"]
AWKWARD = [
    HOSTILE,
    "[a] *b* _c_ `d` ~~e~~ $f$ g|h",
    r"\input{x} #1 ^ --",
    "*",
    "Dvořák Łódź 東京 🐧",
    "&amp;",
]


def column_of(*cells):
    return Sheet("title", "note", [("", "name"), ("", "other")], [[cell, 1] for cell in cells])


def test_a_csv_reads_back_as_the_table():
    rows = [{"model": 'a,"b"\nc', "head": 3, "score": -1 / 3, "key": True}, {"model": "é", "key": False}]
    text = as_csv(long_sheet("heads", frame(HEADS, rows)))
    back = pd.read_csv(io.StringIO(text))
    assert list(back) == list(HEADS.columns)
    assert back.model.tolist() == ['a,"b"\nc', "é"] and back.key.tolist() == [True, False]
    assert back.score[0] == -1 / 3 and np.isnan(back.score[1])
    assert ",3," in text  # still whole, though the other row has no head


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(1)", "\t=1", "\r=1", " =1", "＝1"], ids=ascii)
def test_no_cell_becomes_a_formula(text):
    sheet = Sheet("", "", [(text, "x"), ("", "list"), ("", "number")], [[text, [text], -2.5]])
    header, row = csv.reader(io.StringIO(as_csv(sheet), newline=""))
    assert (header[0], row[0], json.loads(row[1]), row[2]) == (f"'{text}: x", f"'{text}", [text], "-2.5")


def markdown_cells(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(as_markdown(column_of(text)))
    cell, other = (token.children for token in [t for t in tokens if t.type == "inline"][-2:])
    return [(part.type, part.content) for part in cell + other]


@given(st.sampled_from(AWKWARD) | st.text("a\\`*_[]()<>|&~!#;:", min_size=1))
def test_markdown_shows_text_as_it_is(text):
    assert markdown_cells(text) == [("text", text), ("text", "1")]


def test_a_line_break_stays_in_its_cell():
    assert markdown_cells("a\nb")[0] == ("text", r"a\nb")
    assert latex_text("a\nb_%--東") == r"a\textbackslash{}nb\_\%-{}-{[}U+6771{]}"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex, with booktabs")
def test_latex_compiles(tmp_path):
    characters = ["".join(map(chr, range(start, start + 16))) for start in range(0, 0x420, 16)]
    sheets = [
        column_of(*AWKWARD),
        column_of(*characters),
        *wide_sheets(LAYOUTS, final_tables(MODELS)).values(),
    ]
    sheets += [
        long_sheet(path[7:-8], table.frame()) for path, table in declared().items() if "tables/" in path
    ]
    start = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{booktabs,longtable}\begin{document}"
    (tmp_path / "all.tex").write_text(
        "\n\n".join([start, *map(as_latex, sheets), r"\end{document}"]), "utf-8"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-draftmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]


def test_numbers_are_printed_for_reading():
    cells = [0.123456, -1.5e-7, 12345.6, -0.0, 7, None, True, ["a", "b"], Stat(), Stat(-0.01, -2, 3, 1200)]
    assert list(map(printed, cells)) == [
        *("0.1235", "−1.5e-07", "12346", "0", "7", "–", "yes", "a, b"),
        *("– n = 0", "0.0 [−2.0, 3.0] n = 1,200"),
    ]


def wide(name, tables):
    return pd.read_csv(io.StringIO(as_csv(wide_sheets(LAYOUTS, tables)[name])))


def test_the_papers_layouts_put_each_estimate_in_its_place():
    tables = final_tables(MODELS)
    first = wide("twohop_table1", tables)
    assert first["one: hop 2"].tolist() == [2.5, -2, -12, -22]
    second = wide("twohop_table2", tables).set_index(["edit", "neurons"])
    assert second["three: accuracy"]["none", "none"] == pytest.approx(15.2)
    both = second.loc["enhanced (ER)", "both hops"].filter(like="three: ER or SR")
    assert both.tolist() == pytest.approx([12.2, 11.2, 14.2, 7])  # at the main factor, not the dose
    assert second["one: accuracy"]["suppressed (SR)", "hop 2"] == pytest.approx(-25.5)
    third = wide("twohop_table3", tables)
    assert third["'=two_2: random"].tolist() == pytest.approx([13.1, 23.1, 33.1, 53.1, 63.1, 73.1])
    assert wide("twohop_table5", tables).loc[0, ["one: both recalled", "one: shortcut"]].tolist() == [20, 80]
    tuned = wide("ssft", tables)
    assert list(tuned)[4] == "a_b: accuracy" and tuned["a_b: accuracy"][0] == pytest.approx(23)
    assert tuned["out of domain: change"][:2].tolist() == pytest.approx([np.nan, 71], nan_ok=True)


def test_an_empty_group_is_missing_and_not_zero(tmp_path):
    tables = final_tables(["m"])
    empty = {"shortcuts": tables["shortcuts"].assign(rate=np.nan, low=np.nan, high=np.nan, n=0)}
    sheets = wide_sheets(LAYOUTS, empty)
    export([str(tmp_path / f"twohop_table5.{kind}") for kind in ("csv", "md", "tex")], sheets)
    assert list(sheets) == ["twohop_table5"]
    row = pd.read_csv(tmp_path / "twohop_table5.csv").iloc[0]
    assert np.isnan(row["m: shortcut"]) and row["m: shortcut (n)"] == 0
    assert "| no CoT | – n = 0 | – n = 0 |" in (tmp_path / "twohop_table5.md").read_text("utf-8")
    assert r"\textendash{}\\[-0.5ex]{\tiny n = 0}" in (tmp_path / "twohop_table5.tex").read_text("utf-8")


def test_rows_that_would_share_a_cell_are_refused():
    shortcuts = final_tables(["m"])["shortcuts"]
    with pytest.raises(ValueError, match="one cell cannot show them"):
        wide_sheets(LAYOUTS, {"shortcuts": pd.concat([shortcuts, shortcuts])})
