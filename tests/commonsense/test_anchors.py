from dataclasses import replace

import pytest

from recallscope.commonsense.anchors import OwnPhrases, find_anchors
from recallscope.commonsense.data.tables import YES_NO
from recallscope.commonsense.edits import Swap, propose_edits
from recallscope.commonsense.items import Item
from recallscope.commonsense.replies import parse_answer, question_text, split_reply, worked_reply
from recallscope.commonsense.tables import ANSWERS
from recallscope.commonsense.tracing.judging import judge_errors
from tests.judges import judge

OTTER = Item(
    "otter",
    "Could an otter cross a desert?",
    YES_NO,
    1,
    "strategyqa",
    "Otter (animal)",
    "furry swimmer",
    ("Otters need rivers.",),
)
BREAD = Item(
    "bread", "Where is bread baked?", ("a big oven", "a big pond", "a big hat"), 0, "commonsenseqa", "bread"
)
SHELF = Item(
    "shelf", "The heavy shelf fell on the box, so the _ was crushed.", ("shelf", "box"), 1, "winogrande"
)
MIRA = Item("mira", "Mira won a prize. How does Mira feel?", ("sad", "very proud"), 1, "socialiqa", "Mira")
CASES = [
    (OTTER, "A desert is dry. Otters are river animals. Thus, it could not cross.", "no"),
    (BREAD, "Bread needs heat, so it goes in a big oven.", "a big oven"),
    (SHELF, "A heavy shelf flattens the box.", "shelf"),
    (MIRA, "Mira did well and is proud.", "very proud"),
]
ITEMS = {item.item_id: item for item, _, _ in CASES}


def answers_of(cases):
    def row(item, rationale, answer):
        known = "wrong" if answer in item.options else "unparsable"
        return {
            **{"model": "m", "dataset": "d", "item_id": item.item_id, "question": question_text(item)},
            **{"reply": worked_reply(rationale, answer), "rationale": rationale, "cut_off": False},
            **{"answer": answer, "outcome": "right" if answer == item.options[item.answer] else known},
        }

    return ANSWERS.frame([row(*case) for case in cases])


@pytest.fixture
def anchors():
    return find_anchors(answers_of(CASES), ITEMS)


@pytest.mark.parametrize(
    ("reply", "options", "chosen"),
    [
        ("Yes, it is. So the answer is no.", YES_NO, 1),
        ("So the answer is: Yes, no doubt.", YES_NO, 0),
        ("So the answer is yes or no.", YES_NO, None),
        ("So the answer is not yes.", YES_NO, None),
        ("So the answer is nobody knows.", YES_NO, None),
        ("It is a bank.", ("bank", "mall"), None),
        ("So the answer is the bank.", ("bank", "mall"), 0),
        ("So the answer is bank, mall.", ("bank", "mall"), None),
        ("So the answer is store room.", ("store", "store room"), 1),
        ("So the answer is dreams.", ("dreaming", "dreams"), 1),
        ("So the answer is banks.", ("bank", "mall"), 0),
        ("So the answer is dream.", ("dreaming", "dreams"), None),
        ("So the answer is salt and pepper.", ("salt", "pepper", "salt and pepper"), 2),
        ("So the answer is.", YES_NO, None),
    ],
)
def test_only_a_single_final_option_is_an_answer(reply, options, chosen):
    parsed = parse_answer(reply, options)
    assert (parsed and parsed[0]) == chosen


def test_a_worked_reply_is_one_line_and_splits_again():
    reply = worked_reply("Ice is\ncold", "yes")
    assert reply == "Ice is cold. So the answer is yes."
    assert split_reply(reply)[0] == "Ice is cold."


def test_each_benchmark_has_its_own_rules(anchors):
    found = {row.item_id: (row.concept, row.attribute, list(row.general)) for row in anchors.itertuples()}
    assert found == {
        "otter": ("otter", "river", ["furry", "swimmer"]),
        "bread": ("bread", "oven", ["pond", "hat"]),
        "shelf": ("heavy", "flattens", ["fell", "crushed"]),
        "mira": ("Mira", "proud", ["sad"]),
    }
    for row in anchors.itertuples():
        assert row.question[slice(*row.concept_span)] == row.concept
        assert row.reply[slice(*row.attribute_span)] == row.attribute
        assert row.reply[slice(*row.response_span)] == row.options[row.chosen]
        assert len(row.unrelated) and not {row.attribute, *row.general} & set(row.unrelated)
    assert list(anchors["options"][1]) == ["oven", "pond", "hat"]


def test_without_its_term_an_item_has_the_longest_shared_phrase():
    item = replace(OTTER, question="Could a sea otter cross a desert?", concept="Mustelidae")
    found = find_anchors(answers_of([(item, "Deserts are dry. Sea otters swim.", "no")]), {"otter": item})
    assert (found["concept"][0], found["attribute"][0]) == ("sea otter", "swim")


@pytest.mark.parametrize(
    ("item", "rationale", "answer", "reason"),
    [
        (OTTER, "Otters swim.", "maybe", "unparsable"),
        (OTTER, "", "no", "no rationale"),
        (OTTER, "Water is wet.", "no", "repeats no phrase"),
        (OTTER, "An otter is an otter.", "no", "nothing new"),
        (BREAD, "Bread is big.", "a big oven", "chosen option"),
        (replace(MIRA, concept=""), "Mira is sad.", "sad", "names no concept"),
    ],
    ids=range(6),
)
def test_an_item_without_anchors_keeps_its_row_and_says_why(item, rationale, answer, reason):
    found = find_anchors(answers_of([(item, rationale, answer)]), {item.item_id: item})
    assert reason in found["failure"].item()
    assert propose_edits(found, 3).empty


def test_a_phrase_that_occurs_twice_is_the_one_after_the_concept_or_the_one_asked_for():
    answers = answers_of([(OTTER, "A wet river is cold. An otter lives in a wet river.", "no")])

    def start(**more):
        own = {"otter": OwnPhrases(concept="otter", attribute="a wet river", general=["the fur"], **more)}
        row = find_anchors(answers, ITEMS, own=own).iloc[0]
        assert row["made_by"] == "user"
        return row["failure"] if row["attribute_span"] is None else row["attribute_span"][0]

    assert (start(), start(attribute_occurrence=1)) == (41, 2)
    assert start(concept_occurrence=2) == "the concept is not in the question"


def test_the_assistant_is_asked_again_for_words_that_are_not_there():
    def reply(prompt, attempt):
        attribute = "river animals" if attempt and "otter" in prompt else "made up"
        return {"concept": "otter", "attribute": attribute, "general": ["fur"]}

    with judge(reply) as assistant:
        found = find_anchors(answers_of(CASES[:2]), ITEMS, assistant)
    assert set(found["made_by"]) == {"assistant:judge"}
    assert found["attribute"][0] == "river animals"
    assert "invalid" in found["failure"][1]


def test_an_attribute_that_repeats_the_question_is_asked_for_again():
    def reply(_, attempt):
        return {
            "concept": "otter",
            "attribute": ("Otters are river", "cross", "river")[attempt],
            "general": [],
        }

    with judge(reply) as assistant:
        assert find_anchors(answers_of(CASES[:1]), ITEMS, assistant)["attribute"][0] == "river"


def test_edits_by_rule(anchors):
    edits = propose_edits(anchors, 2).set_index(["item_id", "position", "kind"]).sort_index()

    def texts(*key):
        return [(row.question.split("\n")[-1], row.reply) for row in edits.loc[[key]].itertuples()]

    assert texts("otter", "attribute", "concept") == [
        ("Could an bread cross a desert?", "A desert is dry. Bread are "),
        ("Could an heavy cross a desert?", "A desert is dry. Heavy are "),
    ]
    assert texts("otter", "response", "negation")[0][1].endswith("Thus, it could cross. So the answer is ")
    assert texts("bread", "attribute", "option")[0][0] == "Options: a big shelf | a big pond | a big hat"
    assert "in a big pond. So the answer is a big " in texts("bread", "response", "option")[0][1]
    assert texts("shelf", "response", "option")[0][1].startswith("A heavy box flattens the shelf.")
    assert texts("shelf", "response", "renaming")[0][0] == "Options: box | shelf"
    assert "option" not in set(propose_edits(anchors, 2, False, positions=["attribute"])["kind"])


def test_the_users_edits_come_before_the_assistants(anchors):
    edits = [{"original": old, "replacement": "cake"} for old in ("not in the text", "bread")]
    own = {("otter", "attribute"): [Swap(original="otter", replacement="eagle")]}
    with judge(lambda *_: {"edits": edits}) as assistant:
        found = propose_edits(anchors, 3, True, assistant, own, ["attribute"])
    assert found[["item_id", "made_by", "reply"]].to_numpy().tolist() == [
        ["otter", "user", "A desert is dry. Eagle are "],
        ["bread", "assistant:judge", "Cake needs heat, so it goes in a big "],
    ]


def test_a_phrase_that_replaces_itself_is_no_edit(anchors):
    edits = [{"original": "need", "replacement": new} for new in ("need", "need no")]
    with judge(lambda *_: {"edits": edits}) as assistant:
        found = propose_edits(anchors, 3, True, assistant, positions=["attribute"])
    assert list(found["reply"]) == ["Bread need no heat, so it goes in a big "]


def test_a_reference_error_is_asked_for_again_until_it_has_both_attributes():
    def reply(_, attempt):
        wrong, right = [("", ["light"]), ("heavy", []), ("heavy", ["light"])][attempt]
        return {
            "explanation": "",
            "error_type": "reference",
            "wrong_attribute": wrong,
            "right_attributes": right,
        }

    with judge(reply) as assistant:
        (error,) = judge_errors(answers_of(CASES), ITEMS, assistant).to_dict("records")
    assert (error["wrong_attribute"], list(error["right_attributes"])) == ("heavy", ["light"])


def test_only_wrong_answers_are_judged_and_a_misquote_keeps_its_label():
    cases = [*CASES, (replace(OTTER, item_id="odd"), "Otters swim.", "maybe")]
    label = {
        "explanation": "",
        "error_type": "reference",
        "wrong_attribute": "light",
        "right_attributes": ["x"],
    }
    with judge(lambda *_: label) as assistant:
        errors = judge_errors(answers_of(cases), ITEMS, assistant)
    assert errors[["item_id", "judge", "error_type"]].to_numpy().tolist() == [["shelf", "judge", "reference"]]
