"""Signs that a row of chains does not mean what its columns say."""

import logging
import re
from collections.abc import Sequence

from recallscope.reading.columns import key
from recallscope.reading.rows import WRITTEN_LIST, FileRow
from recallscope.twohop.data.wording import bundled_wordings, plain_label

log = logging.getLogger(__name__)
_THIRD_HOP = re.compile(
    r"(relation|rel|r|predicate|property|hop|fact|triple)0?[3-9]|(bridge0?[2-9]|e[4-9]|thirdhop|thirdrel)"
)
_COMMA = "Put a name that holds a comma in quotation marks"


def check_rows(rows: Sequence[FileRow]) -> None:
    """For the layout with a column for each part of a chain."""
    relations = {plain_label(label) for wording in bundled_wordings().values() for label in wording.labels}
    sound = [row for row in rows if not row.split_at_space]
    relations |= {plain_label(row.text(name) or "") for row in sound for name in ("relation1", "relation2")}
    relations.discard("")
    doubtful = []
    for row in rows:
        for header in (header for header in row.unused if _THIRD_HOP.match(key(header))):
            raise row.error(
                header,
                "belongs to a third hop, and the question and the answer would not fit the two that are "
                f"studied. Give each pair of hops a row, or map the column to null in {row.columns.setting}",
            )
        for column in ("subject", "relation1", "bridge", "relation2", "answer"):
            if WRITTEN_LIST.fullmatch(text := row.text(column) or ""):
                raise row.error(column, f"{text[:60]} is a list, and should be one name")
        # A name that was split in two moves each relation into the column of the next entity.
        shifted = [
            entity
            for relation, entity in (("relation1", "bridge"), ("relation2", "answer"))
            if plain_label(row.text(entity) or "") in relations
            and plain_label(row.text(relation) or "") not in relations
        ]
        if len(shifted) + row.split_at_space > 1:
            problem = f"'{row.text(shifted[0])}' is a relation, so the cells seem to have shifted. {_COMMA}"
            raise row.error(shifted[0], problem)
        doubtful += [row] * row.split_at_space
    if doubtful:
        log.warning(
            "%s (and %d more): a comma and a space part two cells, which may be one name. %s.",
            doubtful[0].place,
            len(doubtful) - 1,
            _COMMA,
        )
