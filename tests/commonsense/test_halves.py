"""The half that chooses layers must tell nothing about the half that measures them."""

from itertools import product

import pytest

from recallscope.commonsense import tables
from recallscope.commonsense.anchors import find_anchors
from recallscope.commonsense.data.tables import YES_NO
from recallscope.commonsense.items import Item
from recallscope.commonsense.tracing.measure import TracingOptions, trace_items

SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprtv", "aeiou")]


class EveryItemSaved:
    """A store in which every item is traced already."""

    def __contains__(self, key):
        return True

    def __getitem__(self, key):
        return {"traced": [{"failure": None}]}


@pytest.mark.parametrize("count", [41, 60, 100])
def test_few_control_words_are_attributes_of_the_other_half(count):
    """A layer that favours one half's words would else raise its statistic and the other half's control."""
    items = {
        name: Item(name, f"Is the {name}zok old?", YES_NO, 0, "strategyqa", f"{name}zok", f"{name}zum")
        for name in SYLLABLES
    }
    answers = tables.ANSWERS.frame(
        {"model": "m", "dataset": "d", "item_id": name, "question": item.question, "cut_off": False}
        | {"rationale": (said := f"The {name}zok is {name}zip."), "reply": f"{said} So the answer is yes."}
        | {"answer": "yes", "outcome": "right"}
        for name, item in items.items()
    )
    anchors = find_anchors(answers, items)
    traced = trace_items(None, anchors, tables.EDITS.frame(), count, TracingOptions(), EveryItemSaved())
    half = {row["item_id"]: row["half"] for row in traced["traced"] if row["failure"] is None}
    assert len(half) == min(count, len(items))
    assert list(half.values()).count("measure") == len(half) // 2
    crossing = [
        half.get(word[:2]) not in (half[row.item_id], None)
        for row in anchors.itertuples()
        if row.item_id in half
        for word in row.unrelated
    ]
    assert len(crossing) == 6 * len(half)
    assert sum(crossing) / len(crossing) < 0.1
