"""A user's table of corrected grades, keyed as our reply tables are."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from recallscope.errors import RecallscopeError
from recallscope.reading.columns import Columns
from recallscope.reading.rows import FileRow, tidied
from recallscope.reading.sources import Source
from recallscope.reading.table import read_rows
from recallscope.tables.catalogue import declared

ASKED = ("question", "item_id", "fact_id", "chain_id")
"""The columns that can say what was asked. A row goes by the first that it fills."""
_COLUMNS = Columns({**dict.fromkeys(ASKED, ()), "reply": (), "right": ("outcome", "correct", "grade")})
_GRADES = {
    **dict.fromkeys(("true", "yes", "1", "1.0", "right", "correct"), True),
    **dict.fromkeys(("false", "no", "0", "0.0", "wrong", "incorrect", "unparsable"), False),
    **dict.fromkeys(("collapsed", "cut_off"), False),
}
_SHOWN = 5


class Correction(NamedTuple):
    right: bool
    place: str


class Corrections:
    def __init__(self, path: str | None = None) -> None:
        self._rows: dict[tuple[str, str, str], Correction] = {}
        rows = read_rows(Source(Path(path)), _COLUMNS) if path else []
        if rows and not any("right" in row.cells for row in rows):
            rows[0].required("right")
        for row in rows:
            if (right := _grade(row)) is not None:
                correction = Correction(right, row.place)
                _agreed([self._rows.setdefault(_key(row), correction), correction])

    def of(self, reply: str, asked: Mapping[str, str]) -> bool | None:
        """The corrected grade, if there is one. `asked` has the question and its ids, by column."""
        if not self._rows:
            return None
        keys = [(column, _plain(value), _plain(reply)) for column, value in asked.items()]
        return _agreed([self._rows[key] for key in keys if key in self._rows])

    def unmatched(self, results: str | Path) -> list[str]:
        """The places of the rows that apply to no reply in a results folder."""
        seen = set(_stored_keys(Path(results))) if self._rows else set()
        return [correction.place for key, correction in self._rows.items() if key not in seen]


def warning_of_unmatched(path: str | None, results: str | Path) -> str:
    """Lines for the end of a run; none if every correction was used."""
    if not (places := Corrections(path).unmatched(results)):
        return ""
    more = f", and {len(places) - _SHOWN} more" if len(places) > _SHOWN else ""
    return (
        f"Warning: these corrected grades match no reply in {results}: {'; '.join(places[:_SHOWN])}{more}.\n"
    )


def _grade(row: FileRow) -> bool | None:
    """A row with an empty grade corrects nothing."""
    if (text := row.text("right")) is None:
        return None
    if text.casefold() not in _GRADES:
        raise row.error("right", f"should be true or false, not '{text}'")
    return _GRADES[text.casefold()]


def _key(row: FileRow) -> tuple[str, str, str]:
    column = next((column for column in ASKED if row.has(column)), None)
    if column is None:
        raise RecallscopeError(f"{row.place}: say what was asked, in one of the columns {', '.join(ASKED)}.")
    reply = row.text("reply") if "reply" in row.cells else row.required("reply")
    return column, _plain(row.required(column)), _plain(reply or "")


def _plain(text: str) -> str:
    """Text as the table reader gives it, less the quote that keeps a spreadsheet from running it."""
    return re.sub(r"^'\s*(?=[=+\-@])", "", tidied(text))


def _agreed(corrections: list[Correction]) -> bool | None:
    for other in corrections[1:]:
        if other.right != corrections[0].right:
            raise RecallscopeError(
                f"{corrections[0].place} and {other.place} give one reply opposite grades. Remove one."
            )
    return corrections[0].right if corrections else None


def _stored_keys(results: Path) -> Iterator[tuple[str, str, str]]:
    chains = results / "dataset/chains.parquet"
    questions = {row["chain_id"]: row["question"] for row in _read(chains)} if chains.exists() else {}
    for table in declared().values():
        if "reply" in table.columns and {"right", "outcome"} & table.columns.keys():
            paths = results.glob(re.sub(r"{\w+}", "*", table.path))
            for row in (row for path in paths for row in _read(path)):
                asked = {column: row[column] for column in ASKED if row.get(column)}
                if list(asked) == ["chain_id"]:
                    asked["question"] = questions.get(row["chain_id"], "")
                elif "chain_id" in asked and asked.get("question") != questions.get(row["chain_id"]):
                    del asked["chain_id"]  # another question, asked for the chain's sake
                yield from ((column, _plain(value), _plain(row["reply"])) for column, value in asked.items())


def _read(path: Path) -> list[dict[str, Any]]:
    columns = [name for name in pq.read_schema(path).names if name in (*ASKED, "reply")]
    return list(pq.read_table(path, columns=columns).to_pylist())
