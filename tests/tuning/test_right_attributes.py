from dataclasses import replace

import pandas as pd
import pytest
import torch

from recallscope.commonsense.anchors import find_anchors
from recallscope.commonsense.passages import first_token
from recallscope.commonsense.prompts import FewShot
from recallscope.commonsense.replies import question_text
from recallscope.commonsense.tables import ERRORS
from recallscope.tuning.figures import lens_figure
from recallscope.tuning.right_attributes import follow_right_attributes
from recallscope.tuning.summary import lens_items_table, lens_table
from recallscope.tuning.tables import BASE_LENS, RIGHT_ATTRIBUTES, TUNED_LENS
from tests.commonsense.test_anchors import BREAD, OTTER, SHELF, answers_of

STUDY = {"model": "m", "trained_on": "d"}
BOOK = replace(BREAD, options=("a big town", "a big river", "a big book"))
CASES = [
    (replace(BOOK, item_id="mistaken"), "Bread is baked in a big river.", "a big river"),
    (replace(BOOK, item_id="known"), "Bread is baked in a big town.", "a big town"),
    (replace(OTTER, rationale="An otter needs a river."), "An otter is an old camel.", "yes"),
    (replace(OTTER, item_id="lucky"), "An otter is a book.", "no"),
    (SHELF, "The heavy thing is the shelf.", "shelf"),
]
CORRECTED = {"model": "m", "dataset": "d", "item_id": "otter", "judge": "j", "error_type": "reference"}
CORRECTED |= {"explanation": "", "wrong_attribute": "old camel", "right_attributes": ["old river", "book"]}


@pytest.fixture
def few_shot(tiny):
    return FewShot(tiny("llama3"), [])


def follow(few_shot, errors=(CORRECTED,), count=8, held_out=None, cases=CASES):
    items = {item.item_id: item for item, _, _ in cases}
    anchors = find_anchors(answers_of(cases), items)
    held_out = [items[name] for name in held_out or items]
    rows, curves = follow_right_attributes(few_shot, anchors, ERRORS.frame(errors), held_out, count)
    return RIGHT_ATTRIBUTES.frame(STUDY | row for row in rows), BASE_LENS.frame(STUDY | row for row in curves)


@pytest.mark.parametrize(
    ("index", "position", "tokens", "before", "words"),
    [
        (0, "wrong_attribute", "right", "Bread is baked in a big", ["town"]),
        (0, "wrong_attribute", "wrong", "Bread is baked in a big", ["river"]),
        (1, "right_attribute", "right", "Bread is baked in a big", ["town"]),
        (2, "wrong_attribute", "right", "An otter is an old", ["river", "book"]),
        (2, "given_attribute", "right", "An otter needs a", ["river"]),
    ],
)
def test_the_last_layer_gives_the_models_own_probability(few_shot, index, position, tokens, before, words):
    item, model = CASES[index][0], few_shot.model
    curves = follow(few_shot)[1].set_index(["item_id", "position", "tokens", "stream"])["probability"]
    prompt = model.encode(few_shot.prompt(question_text(item), before).text)
    plain = model.hf(torch.tensor([prompt])).logits[0, -1].softmax(-1)
    expected = float(plain[[first_token(model, word) for word in words]].sum())
    assert curves[item.item_id, position, tokens, "residual"][-1] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("case", "attribute"),
    [
        ((BOOK, "Bread is baked. Thus the answer is a big river.", "a big river"), "river"),
        ((OTTER, "The answer is yes, as an otter is an old camel.", "yes"), "old camel"),
    ],
)
def test_an_attribute_counts_after_the_rationale_has_announced_an_answer(few_shot, case, attribute):
    rows, _ = follow(few_shot, cases=[case])
    assert rows.loc[rows["position"] == "wrong_attribute", "attribute"].tolist() == [attribute]


def test_items_with_no_known_right_attribute_are_counted_and_not_read(few_shot):
    rows, curves = follow(few_shot, errors=())
    assert set(curves["item_id"][curves["position"] != "given_attribute"]) == {"mistaken", "known"}
    counts = lens_items_table(rows)
    assert counts.groupby("text")["count"].sum().to_dict() == {"given": 5, "reply": 5}
    assert counts.dropna(subset="failure").groupby("text")["count"].sum().to_dict() == {
        "given": 4,
        "reply": 3,
    }
    assert lens_items_table(RIGHT_ATTRIBUTES.frame()).empty


def test_only_the_first_held_out_items_of_each_position_are_read(few_shot):
    rows, curves = follow(few_shot, count=1, held_out=["mistaken", "otter"])
    assert set(zip(curves["item_id"], curves["position"], strict=True)) == {
        ("mistaken", "wrong_attribute"),
        ("otter", "given_attribute"),
    }
    assert (rows["failure"].isna().sum(), rows["read"].sum()) == (3, 2)


def test_the_figure_draws_the_right_attribute_and_not_the_models_own():
    def curves(right, **keys):
        values = {("wrong_attribute", "right"): right, ("wrong_attribute", "wrong"): 0.5}
        return [
            STUDY
            | keys
            | {"item_id": "a", "stream": "mlp", "probability": [value]}
            | {"position": position, "tokens": tokens}
            for (position, tokens), value in (values | {("attribute", "predicted"): 1}).items()
        ]

    table = lens_table(
        BASE_LENS.frame(curves(0.25)), TUNED_LENS.frame(curves(0.75, method="ssft", seed=0)), 0
    )
    right, wrong = (
        {line.get_label(): pd.Series(line.get_ydata()).item() for line in mlp.lines}
        for mlp in lens_figure(table).axes[1::2]
    )
    assert right == {"before tuning": 0.25, "SSFT": 0.75}
    assert wrong == {"before tuning": 0.5, "SSFT": 0.5}
