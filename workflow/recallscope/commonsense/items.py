"""One commonsense item, and the seeded order in which items are taken."""

from dataclasses import dataclass

import pandas as pd

from recallscope.commonsense.data.tables import YES_NO
from recallscope.keys import digest


@dataclass(frozen=True)
class Item:
    """A row of the table `ITEMS`, or a worked example."""

    item_id: str
    question: str
    options: tuple[str, ...]
    answer: int
    benchmark: str = "custom"
    concept: str = ""
    description: str = ""
    facts: tuple[str, ...] = ()
    rationale: str = ""

    @property
    def yes_no(self) -> bool:
        return self.options == YES_NO


def items_of(table: pd.DataFrame) -> list[Item]:
    filled = table.fillna({"concept": "", "description": "", "rationale": ""})
    return [
        Item(**row | {key: () if row[key] is None else tuple(row[key]) for key in ("options", "facts")})
        for row in filled[list(Item.__dataclass_fields__)].to_dict("records")
    ]


def seeded_items(table: pd.DataFrame, split: str, count: int | None, seed: int) -> list[Item]:
    """The first `count` items of a split in a random order. A larger count only adds to them."""
    items = items_of(table[table["split"] == split])
    return sorted(items, key=lambda item: digest(seed, "item order", item.item_id))[:count]
