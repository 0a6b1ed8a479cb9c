import json
from pathlib import Path

import pytest

from recallscope.commonsense.replies import parse_answer

CASES = map(json.loads, Path(__file__).with_name("option-grading.jsonl").read_text("utf-8").splitlines())
PLACES, YES_NO = ["river", "attic", "market"], ["yes", "no"]


@pytest.mark.parametrize(
    ("said", "options", "expected"),
    [
        *((case["said"], case["options"], case["expected"]) for case in CASES),
        ("4", ["-4", "+4"], "+4"),
        ("−4", ["4", "-4"], "-4"),
        ("-4", ["4", "5"], None),
        ("$4$", ["4", "$4"], "4"),
        ("$5", ["5%", "$5"], "$5"),
        ("3,000", ["3", "4"], None),
        ("(3) 4", ["3", "4"], "4"),
        ("x - 1", ["x + 1", "x - 1"], "x - 1"),
        ("bB", ["bb", "Bb", "BB"], None),
        ("C#", ["C", "C++"], None),
        ("A. B is too low", ["A", "B"], "A"),
        ("B. attic", PLACES, "attic"),
        ("option B: the attic", PLACES, "attic"),
        ("<b>Attic</b>", PLACES, "attic"),
        ("store rooms", ["store", "store room"], "store room"),
        ("(B) attic or (C) market", PLACES, None),
        ("attic (or perhaps the market)", PLACES, None),
        ("attic, attic, market", PLACES, None),
        ("attic, not market", PLACES, "attic"),
        ("probably not the attic", PLACES, None),
        ("maybe", ["yes", "no", "maybe"], "maybe"),
        ("no because it melts", YES_NO, "no"),
        ("no, no one does", YES_NO, "no"),
        ("no idea", YES_NO, None),
        ("yes, no", YES_NO, None),
        ("yes/no", YES_NO, None),
        ("北京です", ["北京", "東京"], "北京"),
    ],
)
def test_the_option_that_an_answer_names(said, options, expected):
    parsed = parse_answer(f"So the answer is {said}.", options)
    assert (parsed and options[parsed[0]]) == expected


@pytest.mark.parametrize(("said", "span"), [("**the attic**", "attic"), ("\\boxed{+4}", "+4")])
def test_the_span_is_the_option_without_its_markup(said, span):
    reply = f"So the answer is probably {said}."
    assert reply[slice(*parse_answer(reply, ["attic", "+4"])[1])] == span
