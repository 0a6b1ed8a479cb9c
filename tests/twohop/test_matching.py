import pytest
from hypothesis import given
from hypothesis import strategies as st

from recallscope.twohop.data.chain_files import ChainRecord
from recallscope.twohop.data.data_set import write_data_set
from recallscope.twohop.data.facts import Attrition
from recallscope.twohop.data.own_chains import own_chains
from recallscope.twohop.data.questions import TemplateWriter
from recallscope.twohop.data.wording import bundled_wordings
from recallscope.twohop.matching import is_right, mention_spans, mentions, normalise

USA = ["United States", "USA", "US", "🇺🇸"]


@pytest.mark.parametrize(
    ("answer", "names", "right"),
    [
        (" the united states.", USA, True),
        ("U.S.A.", USA, True),
        ("US", USA, True),
        ("Let us see", USA, False),
        ("", USA, False),
        ("Brasilia", ["Brasília"], True),
        ("Romeo", ["Rome"], False),
        ("The capital is Paris.", ["Paris"], True),
        ("Paris, France", ["Paris"], True),
        ("Lyon, Paris", ["Paris"], False),
        ("Paris or Lyon", ["Paris"], False),
        ("Paris, Lyon, Nice", ["Paris"], False),
        ("It is not Paris", ["Paris"], False),
        ("English and French", ["French", "English"], True),
        ("English and German", ["French", "English"], False),
        ("It is Trinidad and Tobago", ["Trinidad and Tobago"], True),
        ("Washington, D.C.", ["Washington, D.C."], True),
        ("C", ["C++"], False),
        ("The The", ["The The"], True),
    ],
)
def test_grading(answer, names, right):
    assert is_right(answer, names) == right


def test_the_bridge_is_no_rival_of_the_place_that_it_lies_in():
    assert is_right("Florence, Italy.", ["Italy"], bridge=["Florence"])
    assert not is_right("Spain, Italy.", ["Italy"], bridge=["Florence"])
    assert not is_right("Florence or Italy", ["Italy"], bridge=["Florence"])


def test_spans_find_names_however_they_are_written():
    text = "Tell us: the U.S., or Japan's São Paulo?"
    spans = mention_spans(text, ["U.S", "Japan", "Sao Paulo", "Paul"])
    assert [text[start:end] for start, end in spans] == ["U.S", "Japan's", "São Paulo"]


@given(st.text())
def test_a_name_is_its_own_right_answer(name):
    assert is_right(name, [name]) == bool(normalise(name))


@pytest.mark.parametrize(
    ("text", "name", "found"),
    [
        ("日本の首都はどこですか？", "日本", True),
        ("丰田卡罗拉", "丰田", True),
        ("パリはどこ", "バリ", False),
        ("Who leads South Sudan?", "Sudan", True),
        ("Is it vitamin C?", "vitamin A", False),
    ],
)
def test_mentions(text, name, found):
    assert mentions(text, [name]) is found


def test_chains_that_give_their_bridge_away_are_removed_in_scripts_without_spaces():
    records = [
        ChainRecord("京都", "country", "日本", "capital", "東京", question="日本の首都はどこですか？"),
        ChainRecord(
            "丰田卡罗拉", "manufacturer", "丰田", "country", "日本", question="丰田卡罗拉的制造商在哪个国家？"
        ),
        ChainRecord("上海", "country", "中国", "capital", "北京", question="上海所在国家的首都是哪里？"),
    ]
    attrition = Attrition()
    data = write_data_set(
        own_chains(records, attrition), None, TemplateWriter(bundled_wordings(), 2), attrition
    )
    assert [row["subject"] for row in data.chains] == ["上海"]
