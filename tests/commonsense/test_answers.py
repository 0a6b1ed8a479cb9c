import pandas as pd

from recallscope.commonsense import answers
from recallscope.commonsense.items import Item
from recallscope.config.grading import Grading
from recallscope.methods.grading.own import OwnGrades
from recallscope.tables.store import Store

SAID = {"one": " loft", "two": " river", "three": " attic"}
ITEMS = [Item(name, f"Where is {name}?", ("river", "attic"), 1) for name in SAID]


def test_own_grades_apply_to_saved_replies(tmp_path):
    store = Store()
    store.save(((answers.question_text(item), 8), ("Hm.", SAID[item.item_id], False)) for item in ITEMS)

    def graded(**grading):
        """With no model to ask."""
        return pd.DataFrame(answers.answer_items(None, ITEMS, 8, store, OwnGrades(Grading(**grading))))

    first = graded()
    assert list(first.outcome) == ["unparsable", "wrong", "right"]

    (tmp_path / "mine.py").write_text("def grade(reply, names):\n    return reply in ('loft', *names)\n")
    function = f"{tmp_path}/mine.py:grade"
    assert list(graded(function=function).answer) == ["attic", "river", "attic"]

    first[["item_id", "reply"]].assign(outcome=["", "right", "wrong"]).to_csv(tmp_path / "grades.csv")
    both = graded(function=function, corrections=str(tmp_path / "grades.csv"))
    assert list(both.outcome) == ["right", "right", "unparsable"]


def test_collapsed_and_cut_off_replies_are_not_wrong_ones():
    def outcomes(rationale, cut_off):
        store = Store()
        store.save(((answers.question_text(i), 8), (rationale, SAID[i.item_id], cut_off)) for i in ITEMS)
        return [row["outcome"] for row in answers.answer_items(None, ITEMS, 8, store)]

    assert outcomes("It is a house that", True) == ["unparsable", "cut_off", "right"]
    assert outcomes("It is " * 9, True) == ["collapsed", "collapsed", "right"]


def test_an_answer_that_the_first_release_cut_at_a_point_is_written_again(monkeypatch):
    item, store = Item("n", "How many?", ("3", "4"), 0), Store()
    store.save([((answers.question_text(item), 8), ("Hm.", " 3", False))])
    monkeypatch.setattr(answers, "_write", lambda *_: [("Hm.", " 3.5", False)])
    assert answers.answer_items(None, [item], 8, store)[0]["reply"].endswith(" 3.5.")
