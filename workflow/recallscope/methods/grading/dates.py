"""Finding dates in English, Chinese or Japanese text, or written in digits."""

import re
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from dateutil.parser import parse, parserinfo

_MONTH = rf"(?:{'|'.join(name for names in parserinfo.MONTHS for name in names)})\b\.?"
_DAY, _YEAR = r"\d\d?(?:st|nd|rd|th)?\b", r"\d{3,4}\b"
_DATE = re.compile(
    rf"""(?<![a-z\d])(?:
        (?: {_DAY}[ -](?:of[ ])?{_MONTH} | {_MONTH}[ ](?:the[ ])?{_DAY} ) (?:,?[ -]{_YEAR})?
      | {_MONTH},?[ ](?:of[ ])?{_YEAR}
      | (?<!-)\d{{4}}[-/.]\d\d?[-/.]\d\d?(?:T[\d:]+Z?)?(?!\d) | \d\d?[-/.]\d\d?[-/.]\d{{4}}(?!\d)
      | \d{{3,4}}年\d\d?月(?:\d\d?日)?
    )(?P<before_christ>[ ]?B\.?C\.?E?(?![a-z]))?""",
    re.VERBOSE | re.IGNORECASE,
)
_DEFAULTS = datetime(2000, 1, 1), datetime(2004, 3, 2)


class Date(NamedTuple):
    """A part that the text leaves out is None. Years before Christ are negative."""

    year: int | None = None
    month: int | None = None
    day: int | None = None

    def falls_in(self, other: "Date") -> bool:
        return all(theirs in (None, ours) for ours, theirs in zip(self, other, strict=True))


def dates(text: str) -> list[tuple[Date, int, int]]:
    """Each date, with its span. Of 03/04/1889, whose month cannot be told, only the year is read."""
    found = []
    for match in _DATE.finditer(text):
        written = match[0].removesuffix(match["before_christ"] or "")
        written = re.sub("[年月日]", "-", written).rstrip("-").replace(" the ", " ")
        orders = [False] if written[:3].isdigit() else [False, True]
        try:
            readings = [
                parse(written, default=each, dayfirst=first) for each in _DEFAULTS for first in orders
            ]
        except (ValueError, OverflowError):
            continue
        parts = ({getattr(reading, name) for reading in readings} for name in Date._fields)
        year, month, day = (part.pop() if len(part) == 1 else None for part in parts)
        found.append((Date(-year if year and match["before_christ"] else year, month, day), *match.span()))
    return found


@lru_cache(maxsize=100_000)
def date_named(name: str) -> Date | None:
    """The day, month or year that a whole name stands for."""
    name = name.strip().removeprefix("+")
    if year := re.fullmatch(r"(?:AD )?(\d{3,4})(?: AD| CE)?|(\d{1,4}) BCE?", name):
        return Date(int(year[1]) if year[1] else -int(year[2]))
    if month := parserinfo().month(name):
        return Date(month=month)
    whole = [date for date, start, end in dates(name) if (start, end) == (0, len(name))]
    return whole[0] if whole and whole[0].month else None
