import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recallscope import grade
from recallscope.methods.grading import rule
from recallscope.methods.grading.names import NameIndex
from recallscope.methods.grading.terms import key_of, name_terms, without_markup

CASES = list(
    map(json.loads, Path(__file__).with_name("twohop-grading.jsonl").read_text("utf-8").splitlines())
)
RIVALS = [
    "Bergen",
    "German",
    "Texas",
    "Paris, Texas",
    "Born in the U.S.A.",
    "It",
    "York University",
    "東京",
    "blues",
]
# Each answer's names, with replies that are right and replies that are wrong.
REPLIES = {
    "Sudan": (["in the north of Sudan", "Khartoum, Sudan"], ["South Sudan", "Chad, Sudan", "Sudan, Chad"]),
    "Guinea": (["Conakry, Guinea"], ["Guinea-Bissau", "Papua New Guinea"]),
    "Africa": (["West Africa"], ["South Africa"]),
    "York": (["It is York."], ["New York", "York University"]),
    "Paris": (
        ["Paris, France", "Paris, Île-de-France, France", "Paris (France)", "Paris in 1900", "Paris, 1900"],
        ["Paris, Texas", "Paris/Lyon", "It is Bergen, north of Paris", "near Paris", "Paris; Lyon"],
    ),
    "Austin": (["Austin, Texas", "Austin, TX"], ["Austin, Bergen", "Austin and Dallas"]),
    "USA|US|United States": (
        ["Was born in the USA", "the U. S. A.", "It is US.", "United States (USA)", "Austin, Texas, USA"],
        ["Tell us", "USA and Canada"],
    ),
    "United Kingdom|UK": (["Cardiff, Wales, UK"], ["Ireland, UK"]),
    "Oslo": (
        [
            "No, Oslo", "Not Bergen, Oslo", "Oslo, not Bergen", "I'm not sure, but Oslo",
            "none other than Oslo",
            "The one that is not a village is Oslo", "Oslo rather than Bergen", "no doubt Oslo",
            "Oslo, which is larger than Bergen", "He was born in Oslo and died abroad",
            "Oslo\nNote: it is big",
            "<b>Oslo</b>", "$\\text{Oslo}$", "[Oslo](https://example.org/Bergen)", "- Oslo", "1. Oslo",
            "_Oslo_",
            "<think>Bergen or not</think> Oslo", "The capital of Norway, Oslo", "Ｏｓｌｏ", "Oslo, of course",
        ],
        [
            "Oslo is not the capital", "Oslo isn't it", "It isn’t Oslo", "neither Bergen nor Oslo",
            "Bergen instead of Oslo", "anything but Oslo", "I doubt it is Oslo", "Oslo, or maybe Tromsø",
            "It may be Tromsø or it may be Oslo", "1. Oslo\n2. Bergen", "- Oslo\n- Tromsø", "Oslo Bergen",
            "<think>Oslo</think>Bergen", "<think>Oslo", "**Oslo** or **Bergen**", "Oslo? Or Bergen?",
            "不是Oslo",
        ],
    ),
    "Napoleon": (["Napoleon Bonaparte", "Finally, Napoleon"], ["Napoleon III", "Napoleon vs Wellington"]),
    "Pop": (["The answer is pop."], ["a pop of colour", "Pop as well as Rock"]),
    "52": (["$52$"], ["B-52", "52^2", "52e3"]),
    "jazz": (["Jazz music", "jazz, a kind of music"], ["jazz, blues", "jazz and rock"]),
    "A minor": (["a minor", "It is in A minor."], ["B minor", "F-sharp minor"]),
    "A Clockwork Orange": (["Clockwork Orange", "It is Clockwork Orange"], ["Orange"]),
    "vitamin A": (["Vitamin a"], ["vitamin"]),
    "J. R. R. Tolkien": (["JRR Tolkien", "J.R.R.Tolkien", "J R R Tolkien"], ["C. Tolkien"]),
    "Saint Petersburg": (["St. Petersburg, Russia"], ["Petersburg"]),
    "Straße|Ærø|İzmir|Hawaiʻi|Αθήνα": (["STRASSE", "Aero", "izmir", "Hawaii", "ΑΘΗΝΑ"], ["Athena"]),
    r"W\u00FCrzburg": (["Würzburg", r"It is W\u00FCrzburg"], ["W"]),
    "мой": (["Мой"], ["мои"]),
    "京都": (["京都です", "京都市"], ["東京都", "京都ではない", "京都、大阪", "京都或大阪"]),
    "パリ": (["パリです", "ﾊﾟﾘ"], ["パリス"]),
    "서울": (["서울입니다"], ["부산입니다"]),
    "กรุงเทพ": (["เมืองหลวงคือกรุงเทพ"], ["เชียงใหม่"]),
    "Italian|it|ita": (["it"], ["I think it is German", "It is unknown"]),
    "German|de": (["de"], ["Rio de Janeiro"]),
    "He": (["The symbol is He."], ["He was a chemist"]),
    "O+": (["O+", "type O+"], ["O-", "O"]),
    "6": (
        ["six", "6.0", "It has 6.", "6kg", "+6", "6, not 8"],
        ["6 million", "twenty-six", "6-8", "6 to 8", "5, 6", "1/6", "6:30", "−6", ".6", "6th", "less than 6"],
    ),
    "1,500": (["1500", "1\u202f500"], ["1.500", "500"]),
    "753": (["AD 753"], ["753 BC", "753BC"]),
    "753 BC": (["753 BCE", "753 B.C."], ["753"]),
    "22 November 1963": (
        ["Nov. 22, 1963", "the 22nd of November, 1963", "1963-11-22", "11/22/1963", "1963年11月22日",
         "He died on Friday, November 22, 1963, in Dallas"],
        ["November 1963", "1963", "22 November 1964", "November 22", "November 21 or 22, 1963", "31/31/1963"],
    ),
    "3 April 1889": (["1889-04-03"], ["03/04/1889", "1889-03-04"]),
    "November 1963": (["22 November 1963"], ["22 October 1963"]),
    "22": ([], ["22 November 1963"]),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}: {case['reply']}")
def test_reported_cases(case):
    assert grade(case["reply"], case["names"], rivals=case.get("rivals", ())) is case["expected"]


@pytest.mark.parametrize("names", REPLIES)
def test_other_replies_of_the_same_kinds(names):
    right, wrong = REPLIES[names]
    assert [reply for reply in right + wrong if grade(reply, names.split("|"), rivals=RIVALS)] == right


def test_a_lone_string_is_one_name():
    assert grade("Oslo", "Oslo") and not grade("O", "Oslo")
    assert not grade("carbon dioxide", "carbon", rivals="carbon dioxide")


def test_rivals_are_indexed_once(monkeypatch):
    made, real = [], rule.Rivals
    monkeypatch.setattr(rule, "Rivals", lambda names: made.append(names) or real(names))
    rivals = [f"Oslo Number{number}" for number in range(500)]
    assert [grade(reply, ["Oslo"], rivals=list(rivals)) for reply in ("Oslo", rivals[-1], "Oslo.")] == [
        1,
        0,
        1,
    ]
    assert made.count(tuple(rivals)) == 1


PHRASES = st.lists(st.sampled_from(["Oslo", "north", "Bergen", "river"]), min_size=1, max_size=6).map(
    " ".join
)


@given(PHRASES, st.lists(PHRASES, max_size=8))
def test_the_index_finds_what_a_plain_search_does(text, names):
    words = text.split()
    runs = [(first, last) for first in range(len(words)) for last in range(first + 1, len(words) + 1)]
    expected = [(first, last) for first, last in runs if " ".join(words[first:last]) in names]
    assert list(NameIndex(names).find(text, name_terms(text))) == expected


@given(st.text(), st.text())
def test_any_text_can_be_graded(reply, name):
    assert len(without_markup(reply)) == len(reply)
    assert key_of(name) or not grade(reply, [name])


def test_grading_needs_no_torch_and_no_study():
    code = "import sys, recallscope; recallscope.grade('a', 'b'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "recallscope.twohop", "recallscope.commonsense"} & set(loaded.split())


def test_a_stated_answer_overrules_an_earlier_name():
    reply, cities = "Sydney is the largest city. The answer is Canberra.", ["Sydney", "Canberra"]
    assert [grade(reply, [city], rivals=cities) for city in cities] == [False, True]


def test_one_congo_is_not_the_other():
    assert not grade("Democratic Republic of the Congo", ["Republic of the Congo"])
    assert grade("It is the Republic of the Congo.", ["Republic of the Congo"])
